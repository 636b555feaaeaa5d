from pathlib import Path

from qarena.analysis.search.tables import runs_to_prune
from qarena.runs.stored import write_pruned
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    root = Path(snakemake.output[0]).parent
    hamiltonians = {Path(file).stem: file for file in snakemake.input.hamiltonians}
    runs, published = runs_to_prune(root, snakemake.params.reference)
    write_pruned(runs, root, hamiltonians, published)
