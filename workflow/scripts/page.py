from pathlib import Path

from qarena.analysis.page import write_report
from qarena.jobs import logged

with logged(snakemake.log[0]):
    write_report(
        Path(snakemake.output[0]).parent,
        suites=snakemake.params.suites,
        missing=snakemake.params.missing,
        demonstration=snakemake.params.demonstration,
    )
