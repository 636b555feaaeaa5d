"""Inside the sandbox: Aer's save instructions, on which its estimators rest, from measured probabilities."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction

Probabilities = Callable[[list[int]], Sequence[tuple[int, float]]]
"""From qubits, each outcome of measuring them with its probability."""


def saves_of(circuit: QuantumCircuit) -> list[CircuitInstruction]:
    return [instruction for instruction in circuit.data if instruction.name.startswith("save_")]


def are_measurable(circuit: QuantumCircuit) -> bool:
    """Whether measuring the qubits at the end gives all that the circuit saves."""
    names = [instruction.name for instruction in circuit.data]
    first = next(place for place, name in enumerate(names) if name.startswith("save_"))
    is_last = all(name.startswith("save_") or name in ("measure", "barrier") for name in names[first:])
    return is_last and all(
        save.name.startswith("save_probabilities")
        or (save.name == "save_expval" and all(set(pauli) <= set("IZ") for pauli, _ in save.params))
        for save in saves_of(circuit)
    )


def measured_saves(circuit: QuantumCircuit, measure: Probabilities) -> dict[str, Any]:
    """What Aer would save, by label."""
    saves = {
        save.label: [circuit.find_bit(qubit).index for qubit in save.qubits] for save in saves_of(circuit)
    }
    qubits = sorted(set().union(*saves.values()))
    outcomes, probabilities = zip(*measure(qubits), strict=True)
    values = np.array(outcomes, dtype=np.int64 if len(qubits) < 63 else object)
    data = {}
    for save in saves_of(circuit):
        bits = [values >> qubits.index(qubit) & 1 for qubit in saves[save.label]]
        data[save.label] = _saved(save, bits, np.array(probabilities))
    return data


def _saved(save: CircuitInstruction, bits: list[np.ndarray], probabilities: np.ndarray) -> Any:
    if save.name == "save_expval":
        total = 0.0
        for pauli, (coefficient, _) in save.params:
            ones = sum(
                (bit for bit, letter in zip(bits, pauli[::-1], strict=True) if letter == "Z"), 0 * bits[0]
            )
            total += coefficient * float((1 - 2 * (ones & 1)) @ probabilities)
        return total
    marginal: Counter[int] = Counter()
    outcomes: Any = sum(bit << place for place, bit in enumerate(bits))
    for outcome, probability in zip(outcomes, probabilities, strict=True):
        marginal[int(outcome)] += probability
    if save.name == "save_probabilities":
        return np.bincount(list(marginal), list(marginal.values()), 1 << len(bits))
    return dict(marginal)
