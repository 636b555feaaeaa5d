from pathlib import Path

from qarena.analysis.search.tables import best_of_each_agent
from qarena.jobs import recorded
from qarena.runs.stored import write_pruned

with recorded(snakemake):
    root = Path(snakemake.output[0]).parent
    hamiltonians = {Path(file).stem: file for file in snakemake.input.hamiltonians}
    write_pruned(best_of_each_agent(root), root, hamiltonians)
