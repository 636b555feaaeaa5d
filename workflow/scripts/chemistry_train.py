from pathlib import Path

from qarena.workflow.gpus import one_gpu
from qarena.workflow.job_server import hand_over
from qarena.workflow.jobs import logged

hand_over()
with logged(snakemake.log[0]), one_gpu(snakemake.resources.gpu_slots):
    from qarena.config.chemistry import ChemistryExperiment
    from qarena.runs.chemistry.job import run_experiment

    run_experiment(
        ChemistryExperiment.parse(snakemake.params.experiment),
        int(snakemake.wildcards.seed),
        Path(snakemake.output[0]).parent,
        device=snakemake.resources.device,
        checkpoint_seconds=snakemake.resources.checkpoint_seconds,
        curves=True,
    )
