"""The control that serves a problem, for a user who names no agent."""

from pathlib import Path
from typing import Any

from qarena.chemistry.active_space import choose_orbitals
from qarena.chemistry.limits import qubit_count
from qarena.config.tasks import MOLECULE_KEYS, built_in_task
from qarena.errors import InputError
from qarena.growth.space import why_not_growable
from qarena.tasks.settings import molecule_of, task_settings
from qarena.tasks.task import Task

MOST_QUBITS_TO_ANNEAL = 6


def default_agent(task: Task) -> str:
    """`anneal` is as good on a few qubits, and alone sees noise and a chosen gate set."""
    is_plain = task.noisy is None and task.settings.gate_set is None
    return (
        "grow"
        if is_plain and task.qubits > MOST_QUBITS_TO_ANNEAL and not why_not_growable(task)
        else "anneal"
    )


def orbitals_for(task: Any, agent: object, options: dict[str, Any]) -> dict[str, bool]:
    """The setting that keeps a user's own large molecule quick to grow on.

    A built-in task's operator stays.
    """
    grows = agent in (None, "grow") or options.get("growth")
    if not grows or not isinstance(task, str | Path) or built_in_task(str(task)):
        return {}
    settings = task_settings(str(task), {k: v for k, v in options.items() if k in (*MOLECULE_KEYS, "kind")})
    if settings.kind != "molecule":
        return {}
    molecule, space = (
        molecule_of(settings),
        (settings.active_electrons, settings.active_orbitals, settings.frozen_core),
    )
    _, active = choose_orbitals(molecule, qubit_count(molecule.symbols, molecule.basis) // 2, *space)
    return {"symmetry": True} if 2 * len(active) > MOST_QUBITS_TO_ANNEAL else {}


def check_reward_applies(task: Task, agent: object) -> None:
    """Refuse a user's reward for an agent that would never see it."""
    if task.reward_function is not None and agent in ("anneal", "grow"):
        raise InputError(
            f"reward does not apply to {agent}, which plays no episodes; choose a learner as the agent"
        )


def is_grown(task: Task, agent: object) -> bool:
    """Such a circuit is not pruned: `grow` prunes its own, and a growth episode is judged as it ends."""
    return agent == "grow" or task.settings.growth is not None
