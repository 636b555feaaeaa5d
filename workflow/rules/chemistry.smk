from qarena.config.chemistry import TRAINING_MINUTES
from qarena.runs.chemistry.experiment import run_stamp as chemistry_stamp

CHEMISTRY = {name: settings.chemistry.definitions[name] for name in settings.chemistry.experiments}
CHEMISTRY_SEEDS = list(settings.chemistry.seeds or settings.seeds)
# The VQE runs on the CPU and the networks are small, so `device: auto` does not queue for a GPU.
CHEMISTRY_GPUS = int(settings.device == "cuda")
CHEMISTRY_RUN_FILES = ["summary.parquet", "episodes.parquet", "paths.parquet"]
CHEMISTRY_TABLES = ["chemistry", "chemistry_quartiles", "chemistry_curves", "chemistry_paths"]
CHEMISTRY_OUTPUTS = [
    *(f"{RESULTS}/tables/{table}.{suffix}" for table in CHEMISTRY_TABLES for suffix in ("parquet", "csv")),
    *(f"{RESULTS}/figures/chemistry_{name}.png" for name in CHEMISTRY),
]
CHEMISTRY_RUNS = [
    f"{RESULTS}/chemistry/{name}/seed{seed}/{file}"
    for name in CHEMISTRY
    for seed in CHEMISTRY_SEEDS
    for file in CHEMISTRY_RUN_FILES
]


rule chemistry:
    input:
        CHEMISTRY_OUTPUTS,


rule chemistry_train:
    output:
        [f"{RESULTS}/chemistry/{{experiment}}/seed{{seed}}/{file}" for file in CHEMISTRY_RUN_FILES],
    log:
        f"{RESULTS}/logs/chemistry/{{experiment}}/seed{{seed}}.log",
    wildcard_constraints:
        experiment="|".join(CHEMISTRY),
    conda:
        CONDA
    resources:
        **placement(CHEMISTRY_GPUS, checkpoints=True),
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=TRAINING_MINUTES,
        device="cuda" if CHEMISTRY_GPUS else "cpu",
        checkpoint_seconds=settings.chemistry.checkpoint_seconds,
    params:
        experiment=lambda wildcards: CHEMISTRY[wildcards.experiment].model_dump(mode="json"),
        stamp=lambda wildcards: chemistry_stamp(CHEMISTRY[wildcards.experiment], int(wildcards.seed)),
        progress=[f"{RESULTS}/chemistry/{{experiment}}/seed{{seed}}/checkpoint.npz"],
    script:
        "../scripts/chemistry_train.py"


rule chemistry_tables:
    input:
        CHEMISTRY_RUNS,
    output:
        [f"{RESULTS}/tables/{table}.parquet" for table in CHEMISTRY_TABLES],
        [
            report(
                f"{RESULTS}/tables/{table}.csv",
                caption=f"../report/{table}.rst",
                category="Chemistry",
                subcategory="Tables",
                labels={"table": table},
            )
            for table in CHEMISTRY_TABLES
        ],
    log:
        f"{RESULTS}/logs/chemistry/tables.log",
    conda:
        CONDA
    resources:
        **placement(),
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 20 * attempt,
    params:
        **report_step("score_chemistry"),
        experiments={name: (one.model_dump(mode="json"), CHEMISTRY_SEEDS) for name, one in CHEMISTRY.items()},
    script:
        "../scripts/report_step.py"


rule chemistry_figures:
    input:
        tables=[f"{RESULTS}/tables/{table}.parquet" for table in CHEMISTRY_TABLES],
        runs=CHEMISTRY_RUNS,
    output:
        [
            report(
                f"{RESULTS}/figures/chemistry_{name}.png",
                caption="../report/chemistry_figure.rst",
                category="Chemistry",
                subcategory="Figures",
                labels={"experiment": name},
            )
            for name in CHEMISTRY
        ],
    log:
        f"{RESULTS}/logs/chemistry/figures.log",
    localrule: True
    conda:
        CONDA
    params:
        **report_step("draw_chemistry"),
    script:
        "../scripts/report_step.py"
