from pathlib import Path

from qarena.analysis.qcb.tables import write_tables
from qarena.jobs import logged

with logged(snakemake.log[0]):
    write_tables(list(snakemake.input), snakemake.params.settings, Path(snakemake.output[0]).parents[1])
