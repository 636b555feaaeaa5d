"""A device: which gates it has, and how noisy they are."""

from __future__ import annotations

import itertools
import math
import pkgutil
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from qarena.config.hardware import NoiseSettings
from qarena.config.tasks import TaskSettings
from qarena.errors import InputError
from qarena.simulation.channels import Noise

if TYPE_CHECKING:
    from qiskit.transpiler import Target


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


def load_target(backend: Any) -> Target:
    """The Target of a backend, given itself or as the `module:name` of one or of its factory."""
    from qiskit.transpiler import Target

    found = backend
    if isinstance(backend, str):
        try:
            found = pkgutil.resolve_name(backend)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"backend {backend!r} cannot be imported ({error})") from None
    found = found() if callable(found) else found
    target = getattr(found, "target", found)
    if not isinstance(target, Target):
        raise InputError(f"backend {backend!r} is neither a Qiskit backend nor a Target")
    return target


def read_target(target: Target, qubits: Sequence[int]) -> tuple[dict[str, Any], NoiseSettings]:
    """The task settings and the noise of those `qubits`, renumbered from 0.

    Damping comes from T1 and the gate's duration, and depolarizing noise makes up the rest of the gate's
    reported error. Every one-qubit gate counts as one `sx`, and `ecr` as a CX.
    """
    if len(set(qubits)) < len(qubits) or max(qubits) >= target.num_qubits:
        raise InputError(
            f"the task needs {len(qubits)} different qubits of the backend's {target.num_qubits}"
        )
    pair_gate = next((name for name in ("cx", "cz", "ecr") if name in target), None)
    if pair_gate is None:
        raise InputError("the backend has no cx, cz or ecr gate")
    single_gate = next((name for name in ("sx", "rx", "ry", "u", "x") if name in target), "")
    singles = [_gate_noise(target, single_gate, (qubit,)) for qubit in qubits]

    edges, depolarizing, damping = [], {}, {}
    for (a, first), (b, second) in itertools.permutations(enumerate(qubits), 2):
        if target.instruction_supported(pair_gate, (first, second)):
            edges.append((a, b))
            depolarizing[f"{a}-{b}"], decays = _gate_noise(target, pair_gate, (first, second))
            damping[f"{a}-{b}"], damping[f"{b}-{a}"] = decays
    noise = NoiseSettings(
        one_qubit=[rate for rate, _ in singles],
        two_qubit=depolarizing,
        damping=[decay for _, (decay,) in singles],
        two_qubit_damping=damping,
        readout=[_property(target, "measure", (qubit,), "error") for qubit in qubits],
    )
    return {"coupling": edges, "directed": True, "entangler": "cz" if pair_gate == "cz" else "cx"}, noise


def _gate_noise(target: Target, gate: str, qubits: tuple[int, ...]) -> tuple[float, list[float]]:
    """The depolarizing rate and each qubit's damping that together give the gate's average error."""
    duration = _property(target, gate, qubits, "duration")
    lifetimes = [
        getattr(target.qubit_properties[q], "t1", None) if target.qubit_properties else None for q in qubits
    ]
    decays = [1 - math.exp(-duration / t1) if t1 else 0.0 for t1 in lifetimes]
    size = 2 ** len(qubits)
    # Process fidelities: of the damping alone, and of the gate as reported.
    damped = math.prod((1 + math.sqrt(1 - decay)) ** 2 / 4 for decay in decays)
    reported = 1 - _property(target, gate, qubits, "error") * (size + 1) / size
    rate = (damped - reported) / max(damped - 1 / size**2, 1e-12)
    return min(max(rate, 0.0), 1.0), decays


def _property(target: Target, gate: str, qubits: tuple[int, ...], name: str) -> float:
    return getattr(target[gate].get(qubits), name, None) or 0.0 if gate in target else 0.0
