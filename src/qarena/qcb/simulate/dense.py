"""The full state vector, for any circuit on few wires. Wire 0 is the lowest bit of an index."""

from collections.abc import Sequence

import numpy as np

from qarena.qasm.ops import Op
from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.steps import Step, lower, masks

MAX_WIDTH = 22


def cost(steps: Sequence[Step], width: int) -> float:
    return (len(steps) + 20) * 2.0**width


def evolve(steps: Sequence[Step], width: int, budget: Budget, state: np.ndarray | None = None) -> np.ndarray:
    """Apply `steps` to `state` in place, or to all zeros."""
    budget.spend(cost(steps, width))
    if state is None:
        state = np.zeros(1 << width, dtype=complex)
        state[0] = 1
    if steps:
        from qarena.qcb.simulate import kernel

        places: dict[Step, int] = {}
        order = np.array([places.setdefault(step, len(places)) for step in steps])
        kernel.apply(state, order, *tables(list(places)))
    return state


def prepared(ops: Sequence[Op], width: int, budget: Budget) -> np.ndarray:
    """The state that unconditional gates make of all zeros."""
    return evolve(lower(ops, budget), width, budget)


def tables(steps: Sequence[Step]) -> tuple[np.ndarray, np.ndarray]:
    """The steps' matrices and wires, as the kernel takes them."""
    matrices = np.array([step.matrix for step in steps], dtype=complex)
    return matrices, np.array([(1 << step.target, *masks(step.controls)) for step in steps])
