RUN_TABLES = ["runs", "missing", "unseen", "transfer"]
RANKING_TABLES = [
    "ranking",
    "winners",
    "controls",
    "pairwise",
    "weights",
    "success",
    "variants",
    "noise",
    "runtime",
]
CIRCUIT_TABLES = ["classifier", "baselines", "pruned", "pareto", "shortest", "quoted"]
SEARCH_FIGURES = ["ranking", "pairwise", "gates", "error", "sizes", "pareto"]
SEARCH_TABLES = expand(
    f"{RESULTS}/tables/{{name}}.parquet", name=[*RUN_TABLES, *RANKING_TABLES, *CIRCUIT_TABLES]
)
SEARCH_OUTPUTS = [*SEARCH_TABLES, *expand(f"{RESULTS}/figures/search_{{name}}.png", name=SEARCH_FIGURES)]


rule collect_runs:
    input:
        [] if settings.allow_missing else summaries,
    output:
        table_files(RUN_TABLES),
        f"{RESULTS}/tables/curves.parquet",
    log:
        f"{RESULTS}/logs/collect.log",
    localrule: True
    conda:
        CONDA
    params:
        root=subpath(output[0], ancestor=2),
        expected=expected_runs,
        allow_missing=settings.allow_missing,
        finished=summary_times,
        code=script_hash("collect.py"),
    script:
        "../scripts/collect.py"


rule rank_agents:
    input:
        f"{RESULTS}/tables/runs.parquet",
    output:
        table_files(RANKING_TABLES),
    log:
        f"{RESULTS}/logs/ranking.log",
    localrule: True
    conda:
        CONDA
    params:
        root=subpath(output[0], ancestor=2),
        ranking=settings.ranking.model_dump(mode="json"),
        code=script_hash("rank.py"),
    script:
        "../scripts/rank.py"


rule compare_circuits:
    input:
        runs=f"{RESULTS}/tables/runs.parquet",
        baselines=expand(f"{RESULTS}/baselines/{{task}}.parquet", task=searched_tasks()),
        pruned=f"{RESULTS}/pruned.parquet",
    output:
        table_files(CIRCUIT_TABLES),
    log:
        f"{RESULTS}/logs/circuits.log",
    localrule: True
    conda:
        CONDA
    params:
        root=subpath(output[0], ancestor=2),
        code=script_hash("compare.py"),
    script:
        "../scripts/compare.py"


rule search_figures:
    input:
        SEARCH_TABLES,
        f"{RESULTS}/tables/curves.parquet",
    output:
        [
            in_report(f"{RESULTS}/figures/search_{name}.png", f"{name}_figure", "Figures", {"figure": name})
            for name in SEARCH_FIGURES
        ],
        in_report(
            directory(f"{RESULTS}/figures/circuits"),
            "circuit_figure",
            "Best circuits",
            {"task": "{problem}", "noise": "{model}"},
            patterns=["{problem}/{model}.png"],
        ),
    log:
        f"{RESULTS}/logs/figures.log",
    localrule: True
    conda:
        CONDA
    params:
        root=subpath(output[0], ancestor=2),
        code=script_hash("figures.py"),
    script:
        "../scripts/figures.py"
