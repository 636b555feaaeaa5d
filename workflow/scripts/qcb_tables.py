from pathlib import Path

from qarena.analysis.qcb.tables import write_tables
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    write_tables(list(snakemake.input), snakemake.params.settings, Path(snakemake.output[0]).parents[1])
