"""Calls that are spoilt on purpose. An answer that stays right through all did not need its circuit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from qarena.qasm.ops import Op

PHASE_PROBES = 20
"""Random phases leave Simon's outcomes as they are half of the time."""

Tampering = Callable[[int, int], int]
"""From an outcome and its number of bits, the outcome that the answer is shown."""


class Probe(NamedTuple):
    outcome: Tampering | None = None
    ops: Callable[[Sequence[Op], np.random.Generator], Sequence[Op]] = lambda ops, rng: ops


class Probes(NamedTuple):
    each: Sequence[Probe]
    complaint: str
    """For an answer that is right in all."""


def other_outcomes(*tamperings: Tampering) -> Probes:
    """For a value that could be known without any run."""
    complaint = (
        "run_and_analyze returns the same right value when the outcomes do not support it; work it out from "
        "what was measured alone, with no constant, classical search or fallback"
    )
    return Probes([Probe(tampering) for tampering in tamperings], complaint)


def random_phases(inputs: int) -> Probes:
    """For a query algorithm. Z gates on `Oracle`'s inputs change nothing for one that is classical."""

    def disturbed(ops: Sequence[Op], rng: np.random.Generator) -> Sequence[Op]:
        place = next((place for place, op in enumerate(ops) if op.calls("Oracle")), None)
        if place is None:
            return ops
        mask, operands = int(rng.integers(1, 1 << inputs)), ops[place].qubits[len(ops[place].controls) :]
        phases = [Op("z", (qubit,)) for bit, qubit in enumerate(operands) if mask >> bit & 1]
        return [*ops[:place], *phases, *ops[place:]]

    complaint = (
        "the answer is as right with random phases on Oracle's inputs, so it only asks about basis states; "
        "query a superposition, and let it interfere"
    )
    return Probes([Probe(ops=disturbed)] * PHASE_PROBES, complaint)
