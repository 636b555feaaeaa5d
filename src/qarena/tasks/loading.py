"""Any task, from its name, its file or a Python object."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.config.environment import EnvironmentSettings
from qarena.config.hardware import BACKEND_NOISE, NOISE_MODELS, NoiseSettings
from qarena.config.tasks import ELECTRONIC_KINDS, LATTICES, TaskSettings
from qarena.errors import InputError, unknown
from qarena.tasks import lattices, maxcut, state_preparation, vqc, vqe, vqls, vqsd
from qarena.tasks.backends import load_target, read_target
from qarena.tasks.given import given_problem, read_problem
from qarena.tasks.molecules import build_hamiltonian
from qarena.tasks.problem import Draw, Problem
from qarena.tasks.settings import checked, task_settings
from qarena.tasks.task import Task

GENERATORS: dict[str, Callable[[Draw], Problem]] = {
    "ghz": state_preparation.ghz,
    "random-density-matrix": vqsd.random_density_matrix,
    "clusters": vqc.clusters,
    "teacher": vqc.teacher,
    "maxcut": maxcut.maxcut,
    "linear-system": vqls.linear_system,
}


def make_task(task: Any, *, noise: Any = "none", backend: Any = None, **options: Any) -> Task:
    """
    `task` is a built-in name, a file, a geometry, a SparsePauliOp, a state or a density matrix.
    `noise` is a name or a mapping of `NoiseSettings`, and `backend` a Qiskit backend or Target.
    The options are those of `TaskSettings` and `EnvironmentSettings`.
    """
    keys = [*TaskSettings.model_fields, *EnvironmentSettings.model_fields]
    for key in options:
        if key not in keys:
            raise unknown("option", key, keys)
    reward = options.pop("reward") if callable(options.get("reward")) else None
    environment = EnvironmentSettings.parse(
        {k: v for k, v in options.items() if k not in TaskSettings.model_fields}
    )
    overrides = {key: value for key, value in options.items() if key in TaskSettings.model_fields}
    if isinstance(task, str | Path):
        settings = task_settings(str(task), overrides)
        problem = load_problem(settings, 0)
    elif isinstance(task, TaskSettings):
        settings = checked(task.model_dump(exclude_defaults=True) | overrides)
        problem = load_problem(settings, 0)
    else:
        settings = TaskSettings.parse(overrides)
        problem = given_problem(task, settings)
    if isinstance(noise, Mapping):
        noise = NoiseSettings.parse(noise, where="noise")
    return assemble(
        problem,
        settings,
        noise=noise or "none",
        environment=environment,
        seed=0,
        backend=backend,
        reward=reward,
    )


def as_task(task: Any, **options: Any) -> Task:
    """A `Task` as it is, and anything else through `make_task`."""
    if not isinstance(task, Task):
        return make_task(task, **options)
    if options:
        raise InputError(f"{', '.join(options)} cannot be changed on a finished Task; pass them to make_task")
    return task


def assemble(
    problem: Problem,
    settings: TaskSettings,
    *,
    noise: str | NoiseSettings,
    environment: EnvironmentSettings,
    seed: int,
    backend: Any = None,
    reward: Callable[[Any], float] | None = None,
) -> Task:
    """Put a problem on its device."""
    models = dict(NOISE_MODELS)
    backend = settings.backend if backend is None else backend
    if backend is None and settings.backend_qubits is not None:
        raise InputError("backend_qubits does not apply without a backend")
    target = None if backend is None else load_target(backend)
    if target is not None:
        qubits = _backend_qubits(problem, settings, target)
        device, models[BACKEND_NOISE] = read_target(target, qubits)
        settings = settings.model_copy(update=device | {"backend_qubits": qubits})
    if isinstance(noise, str) and noise not in models:
        raise (
            InputError("noise 'backend' needs a backend")
            if noise == BACKEND_NOISE
            else unknown("noise", noise, models)
        )
    model = models[noise] if isinstance(noise, str) else noise
    return Task(
        problem,
        settings,
        noise=model,
        environment=environment,
        seed=_task_seed(settings, seed),
        reward=reward,
        target=target,
    )


def load_problem(settings: TaskSettings, seed: int, *, hamiltonian_file: str | Path | None = None) -> Problem:
    """`hamiltonian_file` spares a molecule its PySCF run."""
    if settings.kind in ELECTRONIC_KINDS:
        return vqe.EnergyProblem(
            Hamiltonian.load(hamiltonian_file) if hamiltonian_file else build_hamiltonian(settings)
        )
    if settings.kind in LATTICES:
        return lattices.lattice(settings)
    rng = np.random.default_rng(_task_seed(settings, seed))
    if settings.file is None:
        assert settings.qubits is not None
        return GENERATORS[str(settings.kind)](Draw(settings.qubits, rng, settings.threshold))
    return read_problem(settings, rng)


def _backend_qubits(problem: Problem, settings: TaskSettings, target: Any) -> list[int]:
    if settings.backend_qubits == "auto":
        from qarena.tasks.placement import affinity_of, even_affinity, place

        # Where each seed draws its own problem, all must still meet the same qubits.
        is_drawn = settings.kind in GENERATORS and settings.task_seed is None
        return place(target, even_affinity(problem.qubits) if is_drawn else affinity_of(problem))
    qubits = list(settings.backend_qubits or range(problem.qubits))
    if len(qubits) != problem.qubits:
        raise InputError(f"backend_qubits lists {len(qubits)} qubits, and the task has {problem.qubits}")
    return qubits


def _task_seed(settings: TaskSettings, seed: int) -> int:
    return seed if settings.task_seed is None else settings.task_seed
