from pathlib import Path

from qarena.analysis.search.tables import write_runs
from qarena.jobs import logged

with logged(snakemake.log[0]):
    write_runs(
        Path(snakemake.params.root), snakemake.params.expected, allow_missing=snakemake.params.allow_missing
    )
