import copy
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

if not workflow.current_basedir.is_local:
    raise WorkflowError(
        "as a module, qarena's Snakefile must be a local file: that of a clone, or of the package"
    )

HOME = Path(workflow.current_basedir)
# From the command line, or from a workflow that has this one as a module.
GIVEN = copy.deepcopy(config)
# For an installed package, what `qarena init` wrote takes the place of the packaged default.
HAS_OWN_DEFAULTS = workflow.modifier.is_main_snakefile() and Path("config/config.yaml").exists()
DEFAULTS = Path("." if HAS_OWN_DEFAULTS else HOME, "config/config.yaml")


configfile: DEFAULTS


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
