from pathlib import Path

from qarena.config.chemistry import ChemistryExperiment
from qarena.jobs import logged
from qarena.runs.chemistry.scoring import write_tables

with logged(snakemake.log[0]):
    experiments = {
        name: ChemistryExperiment.parse(values) for name, values in snakemake.params.experiments.items()
    }
    write_tables(experiments, snakemake.params.seeds, Path(snakemake.output[0]).parents[1])
