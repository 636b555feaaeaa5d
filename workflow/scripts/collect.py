from pathlib import Path

from qarena.analysis.search.tables import write_runs
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    stamps = snakemake.params.expected
    write_runs(
        Path(snakemake.params.root),
        {folder: stamp.config_hash for folder, stamp in stamps.items()},
        allow_missing=snakemake.params.allow_missing,
        code={folder: stamp.code_hash for folder, stamp in stamps.items()},
        reference=snakemake.params.reference,
        published=snakemake.params.published,
    )
