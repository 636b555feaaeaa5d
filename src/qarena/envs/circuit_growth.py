"""qarena/CircuitGrowth-v0: grow a circuit, one of a few promising moves a step."""

from typing import Any

from qarena.envs.circuit_search import CircuitSearchEnv
from qarena.envs.growth.family import with_growth
from qarena.envs.vector import CircuitSearchVectorEnv
from qarena.errors import InputError
from qarena.tasks.loading import as_task
from qarena.tasks.task import Task

_OF_GATES = (
    "observation",
    "continuous_angles",
    "observe_angles",
    "proposed_angles",
    "curriculum",
    "size_penalty",
)


class CircuitGrowthEnv(CircuitSearchEnv):
    """An observation is a row of features for each move, and does not depend on the problem's size.

    The options are those of `CircuitSearchEnv`. With `growth={"train": [...]}`, each episode draws a problem.
    """

    def __init__(self, task: Any = "h4", *, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(growth_task(task, options), render_mode=render_mode)


class CircuitGrowthVectorEnv(CircuitSearchVectorEnv):
    def __init__(self, num_envs: int = 1, task: Any = "h4", **options: Any) -> None:
        own = {key: options.pop(key) for key in ("render_mode", "autoreset_mode") if key in options}
        super().__init__(num_envs, growth_task(task, options), **own)


def growth_task(task: Any, options: dict[str, Any]) -> Task:
    """Anything that `make_task` takes, as a task whose episodes are growths."""
    if unused := [key for key in _OF_GATES if key in options]:
        raise InputError(f"{unused[0]} does not apply to CircuitGrowth-v0")
    task = as_task(task, **(options if isinstance(task, Task) else with_growth(task, options)))
    if not task.settings.growth:
        raise InputError("CircuitGrowth-v0 needs a task that was made with growth=True")
    return task
