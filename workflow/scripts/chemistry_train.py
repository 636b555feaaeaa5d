from pathlib import Path

from qarena.config.chemistry import Experiment
from qarena.jobs import logged

with logged(snakemake.log[0]):
    from qarena.runs.chemistry.job import run_experiment

    run_experiment(
        Experiment.parse(snakemake.params.experiment),
        int(snakemake.wildcards.seed),
        Path(snakemake.output[0]).parent,
        device=snakemake.resources.device,
        checkpoint_seconds=snakemake.resources.checkpoint_seconds,
    )
