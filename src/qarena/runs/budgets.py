"""The budget of a search for which the user names none."""

from qarena.tasks.task import Task

BASELINE_SECONDS = 60.0
"""What the command gives the baselines, if its search has no budget in seconds."""
_FEWEST_SECONDS = 3.0


def default_steps(task: Task, agent: str) -> int:
    """About a minute's work, or less on a small task."""
    if task.noisy is not None:
        return 20_000 if task.qubits <= 6 else 5000
    if agent == "grow" or task.settings.growth:
        return 20_000 if task.qubits <= 16 else 4000
    if agent != "anneal":
        return 40_000
    return 50_000 if task.qubits <= 4 else 200_000


def step_budget(task: Task, agent: str, steps: int | None, seconds: float | None) -> int | None:
    """A budget in seconds alone leaves the steps open."""
    return steps or (None if seconds else default_steps(task, agent))


def seconds_after(seconds: float | None) -> float | None:
    """What pruning and the baselines may take together, after a search with this budget."""
    return seconds and max(seconds / 2, _FEWEST_SECONDS)
