"""Settings of QCircuitBench's items, and the names of its tasks."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, Field

from qarena.config.base import Settings
from qarena.errors import unknown

_ALGORITHMS = {
    "design": "bernstein_vazirani deutsch_jozsa grover simon simon_multi simon_ternary phase_estimation qft "
    "shor ghz w_state random_number swap_test teleportation superdense_coding bb84 vqe qaoa autoencoder "
    "encoding",
    "oracle": "bernstein_vazirani deutsch_jozsa grover diffusion simon simon_multi simon_ternary sudoku "
    "triangle",
    "random": "clifford universal",
}
TASKS = tuple(f"{suite}/{name}" for suite, names in _ALGORITHMS.items() for name in names.split())
"""The keys of `qarena.qcb.catalogue.ALGORITHMS`, which is too heavy for the Snakefile to import."""
SHARD_MINUTES = 20
"""The time limit of a shard's first attempt under SLURM."""


def known_name(name: str) -> str:
    """`name`, if it is a task, a suite, or an algorithm."""
    parts = dict.fromkeys(part for task in TASKS for part in task.split("/"))
    if name not in TASKS and name not in parts:
        raise unknown("algorithm", name, TASKS if "/" in name else parts)
    return name


def matching_tasks(names: Iterable[str]) -> list[str]:
    """Each task that is named in full, by its suite or by its algorithm."""
    wanted = set(map(known_name, names))
    return [task for task in TASKS if wanted & {task, *task.split("/")}]


Tasks = Annotated[list[Annotated[str, AfterValidator(known_name)]], Field(min_length=1)]
_Count = Annotated[int, Field(ge=1, strict=True)]


class QcbSettings(Settings):
    algorithms: Tasks = Field(default=["design", "oracle", "random"])
    """Suites, algorithms, or pairs such as design/grover."""
    max_n: _Count | None = 6
    """The largest size, or null for all. An algorithm that has none so small gets its smallest."""
    per_size: _Count | None = 8
    """Items of each algorithm and size, at most, or null for all."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Seeds every item. `qarena qcb verify` needs the same one as --seed."""
    shards: Annotated[int, Field(ge=1, le=1000)] = 1
    """Jobs that the items are dealt out to. Keep each under 20,000 items, to stay under 2 GB."""
