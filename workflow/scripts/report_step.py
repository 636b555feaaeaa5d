from pathlib import Path

from qarena.workflow import reporting
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    root = Path("results", snakemake.params.experiment)
    getattr(reporting, snakemake.params.step)(root, dict(snakemake.params.items()))
