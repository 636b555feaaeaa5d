from pathlib import Path

from qarena.workflow import reporting
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    getattr(reporting, snakemake.params.step)(Path(snakemake.params.root), dict(snakemake.params.items()))
