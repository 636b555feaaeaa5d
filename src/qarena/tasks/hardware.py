"""A device's edges and noise, from their settings."""

import itertools
from collections.abc import Sequence

import numpy as np

from qarena.config.hardware import NoiseSettings
from qarena.config.tasks import TaskSettings
from qarena.errors import InputError
from qarena.simulation.channels import Noise


def edges_of(settings: TaskSettings, qubits: int) -> list[tuple[int, int]]:
    """The (control, target) pairs that may take a two-qubit gate. A CZ pair is listed once."""
    line = list(itertools.pairwise(range(qubits)))
    if isinstance(settings.coupling, list):
        pairs = settings.coupling
    elif settings.coupling == "all":
        pairs = list(itertools.permutations(range(qubits), 2))
    else:
        pairs = [*line, (qubits - 1, 0)] if settings.coupling == "ring" and qubits > 2 else line
    for first, second in pairs:
        if first == second or max(first, second) >= qubits:
            raise InputError(
                f"coupling: [{first}, {second}] does not join two of the qubits 0 to {qubits - 1}"
            )
    if settings.entangler == "cz":
        return sorted({(min(pair), max(pair)) for pair in pairs})
    return sorted({*pairs} if settings.directed else {*pairs, *((b, a) for a, b in pairs)})


def build_noise(settings: NoiseSettings, qubits: int) -> Noise:
    damping = _by_qubit("damping", settings.damping, qubits)
    depolarizing = _by_edge("two_qubit", settings.two_qubit, np.zeros(qubits))
    decay = _by_edge("two_qubit_damping", settings.two_qubit_damping, damping)
    np.fill_diagonal(depolarizing, _by_qubit("one_qubit", settings.one_qubit, qubits))
    np.fill_diagonal(decay, damping)
    return Noise(depolarizing, decay, _by_qubit("readout", settings.readout, qubits), settings.shots)


def check_edges_listed(settings: NoiseSettings, edges: Sequence[tuple[int, int]]) -> None:
    """An edge without a rate would be noiseless, and a search would put its gates there."""
    rates = settings.two_qubit
    if isinstance(rates, dict) and "default" not in rates:
        listed = {frozenset(map(int, edge.split("-"))) for edge in rates}
        if missing := next((edge for edge in edges if frozenset(edge) not in listed), None):
            raise InputError(
                f"the noise's two_qubit has no rate for the edge {missing[0]}-{missing[1]}; "
                "list every edge of the coupling map, or add `default` for the others"
            )


def _by_qubit(key: str, rates: float | list[float], qubits: int) -> np.ndarray:
    if isinstance(rates, list) and len(rates) != qubits:
        raise InputError(f"the noise's {key} lists {len(rates)} rates, and the task has {qubits} qubits")
    return np.full(qubits, rates, dtype=float)


def _by_edge(key: str, rates: float | dict[str, float] | None, fallback: np.ndarray) -> np.ndarray:
    qubits = len(fallback)
    listed = dict(rates) if isinstance(rates, dict) else {} if rates is None else {"default": rates}
    matrix = np.full((qubits, qubits), listed.pop("default", fallback[:, None]), dtype=float)
    pairs = {tuple(map(int, edge.split("-"))): rate for edge, rate in listed.items()}
    for (first, second), rate in pairs.items():
        if first == second or max(first, second) >= qubits:
            raise InputError(
                f"the noise's {key}: {first}-{second} does not join two of the qubits 0 to {qubits - 1}"
            )
        matrix[first, second] = rate
        matrix[second, first] = pairs.get((second, first), rate)
    return matrix
