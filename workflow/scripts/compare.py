from pathlib import Path

from qarena.analysis.search.tables import write_circuits
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    write_circuits(Path(snakemake.params.root), snakemake.input.baselines, snakemake.input.pruned)
