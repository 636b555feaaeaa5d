from pathlib import Path

from qarena.analysis.search.figures import draw_all
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    draw_all(Path(snakemake.params.root))
