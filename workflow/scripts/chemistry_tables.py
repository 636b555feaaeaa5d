from pathlib import Path

from qarena.config.chemistry import ChemistryExperiment
from qarena.runs.chemistry.scoring import write_tables
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    experiments = {
        name: ChemistryExperiment.parse(values) for name, values in snakemake.params.experiments.items()
    }
    write_tables(experiments, snakemake.params.seeds, Path(snakemake.output[0]).parents[1])
