from pathlib import Path

from qarena.analysis.chemistry.figures import write_figures
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    write_figures(Path(snakemake.output[0]).parents[1])
