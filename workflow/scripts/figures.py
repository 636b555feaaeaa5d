from pathlib import Path

from qarena.analysis.search.figures import draw_all
from qarena.jobs import recorded

with recorded(snakemake):
    draw_all(Path(snakemake.params.root))
