import qarena
from qarena.storage.stamps import digest
from qarena.config.studies import REFERENCE_STUDY, published_folder

SUITE_OUTPUTS = {
    "search": SEARCH_OUTPUTS,
    "chemistry": CHEMISTRY_OUTPUTS,
    "qcb": QCB_OUTPUTS,
    "llm": LLM_OUTPUTS,
}
FINISHED_SUITES = finished_suites()
REPORTED = [file for suite in FINISHED_SUITES for file in SUITE_OUTPUTS[suite]]


# It follows the results, so that it describes the checkout and the machine that made them.
rule provenance:
    input:
        REPORTED,
    output:
        config=report(f"{RESULTS}/config.yaml", caption="../report/config.rst", category="Provenance"),
        facts=report(f"{RESULTS}/provenance.json", caption="../report/provenance.rst", category="Provenance"),
    log:
        f"{RESULTS}/logs/provenance.log",
    localrule: True
    conda:
        CONDA
    params:
        **report_step("describe"),
        config=lambda wildcards: settings.resolved(),
    script:
        "../scripts/report_step.py"


rule page:
    input:
        REPORTED,
        rules.provenance.output,
    output:
        f"{RESULTS}/report.html",
    log:
        f"{RESULTS}/logs/report.log",
    localrule: True
    conda:
        CONDA
    params:
        **report_step("write_page", *(f"qarena.analysis.{suite}.section" for suite in FINISHED_SUITES)),
        suites=FINISHED_SUITES,
        missing=[suite for suite in settings.suites if suite not in FINISHED_SUITES],
        demonstration=settings.demonstration,
        published=digest(published_folder(REFERENCE_STUDY) / "runs.csv") if settings.demonstration else "",
        notices=[],
        template=digest(Path(qarena.__file__).parent / "analysis" / "templates"),
    script:
        "../scripts/report_step.py"


onsuccess:
    if os.path.exists(f"{RESULTS}/report.html"):
        print(f"The report is {RESULTS}/report.html", file=sys.stderr)
