from pathlib import Path

from qarena.analysis.search.figures import draw_all
from qarena.jobs import logged

with logged(snakemake.log[0]):
    draw_all(Path(snakemake.params.root))
