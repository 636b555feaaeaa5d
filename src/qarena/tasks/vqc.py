"""VQC: a circuit that classifies points."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qarena.circuits.circuit import CX, ROTATIONS, RY, Circuit, Gate, as_array
from qarena.errors import InputError
from qarena.simulation.channels import Noise
from qarena.simulation.pauli_basis import PauliCost, PauliSimulator
from qarena.tasks.problem import MAX_MIXED_QUBITS, Draw, Problem, check_size, products

POINTS = 100
"""For training, and as many again held out."""


@dataclass(frozen=True)
class Points:
    features: np.ndarray
    labels: np.ndarray
    """-1 or +1."""


class ClassifierProblem(Problem):
    """Qubit i encodes feature i mod d by RY(pi x). The output is <Z> on qubit 0, and the cost Eq. 6."""

    threshold = 0.2

    def __init__(self, train: Points, test: Points, qubits: int) -> None:
        check_size("the classifier", qubits, MAX_MIXED_QUBITS)
        self.train, self.test, self.qubits = train, test, qubits

    def pauli_cost(self) -> PauliCost:
        observable = np.zeros(4**self.qubits)
        observable[3] = 1
        support = products((0, 1, 3), self.qubits)  # an encoded state has no Y
        features, labels = self._encode(self.train.features), self.train.labels.astype(float)
        weight = 1 / (2 * len(labels))
        return PauliCost(
            observable, support, 0.0, np.zeros(len(support)), features, labels, weight, backwards=True
        )

    def outputs(self, features: np.ndarray, circuit: Circuit, noise: Noise) -> np.ndarray:
        simulator = PauliSimulator(self.pauli_cost(), noise)
        simulator.library = circuit.library
        return self._encode(features) @ simulator.final_vector(circuit.gates, circuit.angles)

    def metrics(self, circuit: Circuit, noise: Noise) -> dict[str, float]:
        return {
            f"{name}_accuracy": float(
                np.mean(self.outputs(points.features, circuit, noise) * points.labels > 1e-12)
            )
            for name, points in (("train", self.train), ("test", self.test))
        }

    def instance(self) -> pd.DataFrame:
        frames = [
            pd.DataFrame(points.features).add_prefix("x").assign(label=points.labels, split=name)
            for name, points in (("train", self.train), ("test", self.test))
        ]
        return pd.concat(frames, ignore_index=True)

    def _encode(self, features: np.ndarray) -> np.ndarray:
        """The expectation of each string of I, X and Z in each point's state."""
        encoded = np.ones((len(features), 1))
        for qubit in reversed(range(self.qubits)):
            angle = np.pi * features[:, qubit % features.shape[1]]
            single = np.column_stack([np.ones(len(angle)), np.sin(angle), np.cos(angle)])
            encoded = (encoded[:, :, None] * single[:, None, :]).reshape(len(features), -1)
        return encoded


def clusters(draw: Draw) -> ClassifierProblem:
    """Two Gaussian clusters in the unit square. They differ in the feature that the output qubit lacks."""
    centres = np.array([[0.5, 0.25], [0.5, 0.75]]) + draw.rng.uniform(-0.05, 0.05, size=(2, 2))
    classes = np.arange(2 * POINTS) % 2
    features = np.clip(draw.rng.normal(centres[classes], 0.1), 0, 1)
    return _split(features, 2 * classes - 1, draw.qubits)


def teacher(draw: Draw) -> ClassifierProblem:
    """Uniform points, labelled by a hidden entangling circuit, and kept where its |<Z>| is at least 0.5."""
    qubits, rng = draw.qubits, draw.rng
    layer = [Gate(RY, qubit) for qubit in range(qubits)] + [
        Gate(CX, q, q - 1) for q in range(qubits - 1, 0, -1)
    ]
    gates = as_array([*layer, *layer, Gate(RY, 0)])
    for _ in range(1000):
        features = rng.uniform(size=(20 * POINTS, qubits))
        hidden = Circuit(qubits, gates, rng.uniform(-np.pi, np.pi, len(gates)))
        outputs = _split(features, np.ones(len(features)), qubits).outputs(
            features, hidden, Noise.none(qubits)
        )
        kept = np.flatnonzero(abs(outputs) >= 0.5)[: 2 * POINTS]
        labels = np.sign(outputs[kept]).astype(int)
        if len(kept) == 2 * POINTS and abs(labels.mean()) <= 0.3:
            problem = _split(features[kept], labels, qubits)
            if _best_of_one_gate(problem) > (draw.threshold or problem.threshold):
                return problem
    raise InputError("one gate solves every teacher's task at this threshold; lower the threshold")


def _split(features: np.ndarray, labels: np.ndarray, qubits: int) -> ClassifierProblem:
    train, test = (Points(features[half], labels[half]) for half in (slice(POINTS), slice(POINTS, None)))
    return ClassifierProblem(train, test, qubits)


def _best_of_one_gate(problem: ClassifierProblem) -> float:
    """Only gates on qubit 0 can matter. The rotations at angle 0 cover the empty circuit."""
    simulator = problem.noiseless_simulator()
    gates = [Gate(kind, 0) for kind in ROTATIONS] + [
        Gate(CX, control, 0) for control in range(1, problem.qubits)
    ]
    return min(simulator.minimise(as_array([gate]), np.zeros(1), np.inf, 0) for gate in gates)
