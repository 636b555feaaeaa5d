from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")


# For an installed package, what `qarena init` wrote takes the place of the packaged default.
configfile: Path("." if Path("config/config.yaml").exists() else workflow.basedir, "config/config.yaml")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/scheduling.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/comparison.smk"
include: "workflow/rules/analysis.smk"
include: "workflow/rules/chemistry.smk"
include: "workflow/rules/qcb.smk"
include: "workflow/rules/llm.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        f"{RESULTS}/report.html",


rule search:
    input:
        SEARCH_OUTPUTS,


rule hamiltonians:
    input:
        list(hamiltonians_of(settings.tasks).values()),


for table in [*RUN_TABLES, *RANKING_TABLES, *CIRCUIT_TABLES, *PAPER_TABLES, "qcb_items", "qcb_scores"]:

    rule:
        name:
            table
        input:
            f"{RESULTS}/tables/{table}.parquet",
