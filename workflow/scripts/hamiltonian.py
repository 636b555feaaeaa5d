from qarena.config.tasks import TaskSettings
from qarena.errors import located
from qarena.tasks.molecules import build_hamiltonian
from qarena.workflow.jobs import logged

with logged(snakemake.log[0]), located(f"task {snakemake.wildcards.task}"):
    params = snakemake.params
    hamiltonian = build_hamiltonian(TaskSettings.parse(params.settings))
    hamiltonian.save(snakemake.output[0], params.stamp._asdict() | {"settings": params.settings})
