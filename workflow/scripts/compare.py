from pathlib import Path

from qarena.analysis.search.tables import write_circuits
from qarena.jobs import logged

with logged(snakemake.log[0]):
    write_circuits(Path(snakemake.params.root), snakemake.input.baselines, snakemake.input.pruned)
