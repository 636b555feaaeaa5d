from pathlib import Path

from qarena.analysis.page import write_report
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    write_report(
        Path(snakemake.output[0]).parent,
        suites=snakemake.params.suites,
        missing=snakemake.params.missing,
        demonstration=snakemake.params.demonstration,
    )
