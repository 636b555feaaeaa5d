"""The parts of a checkpoint of version 1, as later versions have them. Later ones pass unchanged."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

State = dict[str, Any]


def budget_state(state: State, size_of: Callable[[State], Sequence[int]]) -> State:
    """Version 1 knew neither the CPU time nor when its best circuit was found."""
    if "improvements" in state:
        return state
    best = state["best"]
    rows = [[np.nan] * 3 + [best[1], *size_of(best[0])]] if best else []
    return state | {"improvements": np.array(rows), "cpu_seconds": np.nan}


def learner_state(state: State, action_rng: np.random.Generator) -> State:
    """Version 1 had other names, and did not hold the generator of the action space."""
    if "network" not in state:
        return state
    replay = state.get("replay")
    return {
        "parameters": {"policy": state["network"], "policy.optimizer": state["optimiser"]},
        "model": state["counters"],
        "entropy": None,
        "buffer": replay and replay | {"pos": replay["position"]},
        "random": [state["torch"], state["numpy"], action_rng.bit_generator.state],
        "cuda": state["cuda"],
    }
