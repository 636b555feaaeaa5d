"""Does a circuit act like a model circuit on the inputs that count, up to one global phase?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qarena.qasm.ops import Op
from qarena.qcb.checks.state import State
from qarena.qcb.checks.unitary import TOLERANCE, refuse_measurements, require_width
from qarena.qcb.scores import Failure, Verdict
from qarena.qcb.simulate import dense
from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.steps import Step, lower

SEARCHED_INPUTS = 16
"""How many inputs are tried one by one, to name one on which a wrong circuit fails."""
SEARCHED_AMPLITUDES = 2**18


@dataclass(frozen=True, eq=False)
class Isometry:
    width: int
    inputs: Sequence[int]
    """The basis states that count."""
    model: Sequence[Step]
    empty_passes: bool = False

    @cached_property
    def _probe(self) -> np.ndarray:
        """With random phases on all inputs, another isometry gives the right state with probability 0."""
        state = np.zeros(1 << self.width, dtype=complex)
        phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(self.inputs)))
        state[list(self.inputs)] = phases / np.sqrt(len(self.inputs))
        return state

    @cached_property
    def _image(self) -> np.ndarray:
        return dense.evolve(self.model, self.width, Budget(), self._probe.copy())

    def identity(self) -> bytes:
        return State(self._image).identity()

    def verdict(self, num_qubits: int, ops: Sequence[Op], budget: Budget) -> Verdict:
        require_width(num_qubits, self.width)
        refuse_measurements(ops)
        steps = lower(ops, budget)
        if _agree(dense.evolve(steps, self.width, budget, self._probe.copy()), self._image):
            return Verdict(1.0, None)
        for index in self.inputs[: min(SEARCHED_INPUTS, SEARCHED_AMPLITUDES >> self.width)]:
            start = (np.arange(1 << self.width) == index).astype(complex)
            got, wanted = (
                dense.evolve(each, self.width, Budget(), start.copy()) for each in (steps, self.model)
            )
            if not _agree(got, wanted):
                raise Failure(
                    "wrong_circuit", f"on the input |{index:0{self.width}b}> (qubit 0 rightmost) it is wrong"
                )
        raise Failure("wrong_circuit", "it is wrong on a superposition of the inputs; check relative phases")


def _agree(got: np.ndarray, wanted: np.ndarray) -> bool:
    """Whether two unit vectors are within the tolerance of one another, at the best global phase."""
    return bool(2 - 2 * abs(np.vdot(wanted, got)) <= TOLERANCE**2)
