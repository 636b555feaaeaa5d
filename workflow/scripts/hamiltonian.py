from qarena.config.tasks import TaskSettings
from qarena.errors import located
from qarena.jobs import logged
from qarena.tasks.molecules import build_hamiltonian

with logged(snakemake.log[0]), located(f"task {snakemake.wildcards.task}"):
    build_hamiltonian(TaskSettings.parse(snakemake.params.task["settings"])).save(snakemake.output[0])
