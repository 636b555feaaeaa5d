rule hamiltonian:
    output:
        f"{RESULTS}/hamiltonians/{{task}}.parquet",
    log:
        f"{RESULTS}/logs/hamiltonians/{{task}}.log",
    localrule: True
    conda:
        CONDA
    params:
        settings=lambda wildcards: settings.task(wildcards.task).electronic(),
        stamp=lambda wildcards: hamiltonian_stamp(settings.task(wildcards.task)),
    script:
        "../scripts/hamiltonian.py"


# The checkpoint is no output, because Snakemake deletes those when a job fails.
rule train:
    input:
        hamiltonian_to_train_on,
    output:
        summary=f"{RUN}/summary.parquet",
        episodes=f"{RUN}/episodes.parquet",
        qasm=f"{RUN}/best.qasm",
    log:
        f"{RESULTS}/logs/train/{{task}}/{{noise}}/{{agent}}/seed{{seed}}.log",
    conda:
        CONDA
    threads: lambda wildcards: settings.cores(wildcards.agent)
    resources:
        **placement_by_agent(),
        mem_mb=lambda wildcards, attempt: limit(settings.cluster.memory_mb, wildcards) * attempt,
        runtime=lambda wildcards: limit(settings.cluster.minutes, wildcards),
        device=settings.device,
        checkpoint_seconds=str(settings.checkpoint_seconds),  # Snakemake would round a number
        keep_checkpoint=int(settings.keep_checkpoints),
    params:
        settings=lambda wildcards: run_of(**wildcards).model_dump_json(),
        stamp=lambda wildcards: run_of(**wildcards).stamp,
        progress=[f"{RUN}/checkpoint.npz"],
    script:
        "../scripts/train.py"
