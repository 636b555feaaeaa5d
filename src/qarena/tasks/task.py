"""A problem with its limits, its device and its optimiser: all that scores a gate list."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qarena.config.environment import EnvironmentSettings
from qarena.config.hardware import NoiseSettings
from qarena.config.tasks import TaskSettings
from qarena.errors import InputError
from qarena.simulation import cobyla
from qarena.simulation.channels import Noise
from qarena.simulation.gates import NAMES, Circuit, Gate, GateList, as_array
from qarena.simulation.pauli_basis import PauliSimulator
from qarena.tasks.hardware import build_noise, edges_of
from qarena.tasks.problem import MAX_NOISY_QUBITS, Problem, check_size
from qarena.tasks.vqe import EnergyProblem

if TYPE_CHECKING:
    from qiskit.quantum_info import SparsePauliOp


class Evaluation(NamedTuple):
    circuit: Circuit
    """With its optimised angles."""
    error: float
    """The cost less its minimum, exactly."""
    measured_error: float
    """What an agent may see: the error, or its estimate if the noise has shots."""


class Task:
    def __init__(
        self,
        problem: Problem,
        settings: TaskSettings,
        *,
        noise: NoiseSettings | None = None,
        environment: EnvironmentSettings | None = None,
        seed: int = 0,
    ) -> None:
        self.problem, self.settings, self.noise_settings, self.seed = problem, settings, noise, seed
        self.environment = environment or EnvironmentSettings()
        self.qubits = qubits = problem.qubits
        self.threshold = settings.threshold or problem.threshold
        self.max_gates = settings.max_gates or (40 if qubits <= 4 else 70 if qubits <= 6 else 250)
        self.gamma = settings.gamma or 0.005 ** (1 / self.max_gates)
        self.entangler = NAMES.index(settings.entangler)
        self.edges = edges_of(settings, qubits)
        if self.environment.reward == "fidelity" and not problem.is_fidelity:
            raise InputError("reward: fidelity needs a task with a target state; use improvement")

        self.noise = Noise.none(qubits) if noise is None else build_noise(noise, qubits)
        self.noiseless = problem.noiseless_simulator()
        self.noisy: PauliSimulator | None = None
        if noise is not None:
            check_size("this task under noise", qubits, MAX_NOISY_QUBITS)
            self.noisy = PauliSimulator(problem.pauli_cost(), self.noise)
        with_noise = self.environment.optimise_with_noise
        self._optimises_noise = qubits < 8 if with_noise is None else with_noise

    @property
    def operator(self) -> SparsePauliOp:
        """The operator whose expectation value is the cost."""
        if not isinstance(self.problem, EnergyProblem):
            raise AttributeError("only a VQE task has an operator")
        return self.problem.hamiltonian.to_qiskit()

    @property
    def gates(self) -> list[Gate]:
        """Every gate that the task allows."""
        singles = [Gate(kind, qubit) for qubit in range(self.qubits) for kind in self.problem.one_qubit_gates]
        return [Gate(self.entangler, *edge) for edge in self.edges] + singles

    def evaluate(self, gates: GateList, angles: Sequence[float] | np.ndarray | None = None) -> Evaluation:
        """Optimise the angles, one for each gate, and score the circuit. This is one step of a budget.

        The result depends on the arguments alone. A rotation at exactly 0 counts as new.
        """
        gates = as_array(gates)
        angles = np.zeros(len(gates)) if angles is None else np.array(angles, dtype=float, ndmin=1)
        return self._measured(Circuit(self.qubits, gates, angles), self._optimise(gates, angles))

    def score(self, circuit: Circuit) -> Evaluation:
        """Score a circuit with its angles as they are."""
        return self._measured(circuit, (self.noisy or self.noiseless).error(circuit.gates, circuit.angles))

    def _measured(self, circuit: Circuit, error: float) -> Evaluation:
        if (bound := self.settings.minimum) is not None and error < -1e-9 * max(1, abs(bound)):
            raise InputError(f"minimum {bound:g} is no lower bound: a circuit reaches {bound + error:g}")
        measured = error = 0.0 if -1e-11 < error < 0 else error  # rounding can dip below the minimum
        if self.noisy is not None and self.noise.shots:
            gates, angles = circuit.gates, circuit.angles
            rng = np.random.default_rng([self.seed, zlib.crc32(gates.tobytes() + angles.tobytes())])
            measured = self.noisy.sampled_error(gates, angles, self.noise.shots, rng)
        return Evaluation(circuit, error, measured)

    def _optimise(self, gates: np.ndarray, angles: np.ndarray) -> float:
        scorer = self.noisy or self.noiseless
        guide = scorer if self._optimises_noise else self.noiseless
        if self.environment.optimiser == "none":
            return scorer.error(gates, angles)
        if self.environment.optimiser == "cobyla":
            error = cobyla.minimise(guide.error, gates, angles, self.settings.cobyla_iterations)
        else:
            error = guide.minimise(gates, angles, self.threshold, self.seed)
        return error if guide is scorer else scorer.error(gates, angles)
