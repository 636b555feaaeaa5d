from pathlib import Path

from qarena.analysis.search.tables import write_answers
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    write_answers(Path(snakemake.params.root), snakemake.params.resamples)
