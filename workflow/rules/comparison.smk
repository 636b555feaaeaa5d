rule baseline_circuits:
    input:
        hamiltonian_file,
    output:
        f"{RESULTS}/baselines/{{task}}.parquet",
    log:
        f"{RESULTS}/logs/baselines/{{task}}.log",
    localrule: True
    conda:
        CONDA
    params:
        task=baseline_slice,
        code=script_hash("baselines.py"),
    script:
        "../scripts/baselines.py"


rule pruned_circuits:
    input:
        runs=f"{RESULTS}/tables/runs.parquet",
        published=study_files("pruned"),
        hamiltonians=list(hamiltonians_of(searched_tasks()).values()),
    output:
        f"{RESULTS}/pruned.parquet",
    log:
        f"{RESULTS}/logs/pruning.log",
    localrule: True
    conda:
        CONDA
    params:
        **report_step("prune"),
        reference=settings.reference,
    script:
        "../scripts/report_step.py"
