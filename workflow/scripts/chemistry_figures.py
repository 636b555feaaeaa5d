from pathlib import Path

from qarena.analysis.chemistry.figures import write_figures
from qarena.jobs import logged

with logged(snakemake.log[0]):
    write_figures(Path(snakemake.output[0]).parents[1])
