onstart:
    check_own_parts()
    prepare_training()


rule hamiltonian:
    output:
        f"{RESULTS}/hamiltonians/{{task}}.parquet",
    log:
        f"{RESULTS}/logs/hamiltonians/{{task}}.log",
    localrule: True
    conda:
        CONDA
    params:
        task=hamiltonian_slice,
        code=script_hash("hamiltonian.py"),
    script:
        "../scripts/hamiltonian.py"


# The checkpoint is no output, because Snakemake deletes those when a job fails.
rule train:
    input:
        hamiltonian_file,
    output:
        summary=f"{RUN}/summary.parquet",
        episodes=f"{RUN}/episodes.parquet",
        qasm=f"{RUN}/best.qasm",
    log:
        f"{RESULTS}/logs/train/{{task}}/{{noise}}/{{agent}}/seed{{seed}}.log",
    conda:
        CONDA
    threads: lambda wildcards: threads_of(wildcards.agent)
    resources:
        **placement_by_agent(),
        mem_mb=growing(settings.cluster.memory_mb),
        runtime=growing(settings.cluster.minutes),
        # Resources, unlike params, do not make a finished run stale when they change.
        device=settings.device,
        checkpoint_seconds=settings.checkpoint_seconds,
        keep_checkpoint=int(settings.keep_checkpoints),
    params:
        run=lambda wildcards: run_slice(wildcards.task, wildcards.noise, wildcards.agent, wildcards.seed),
        code=script_hash("train.py"),
    script:
        "../scripts/train.py"
