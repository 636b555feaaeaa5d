"""From a grown circuit to one of the task's: with its basis state, and in the device's entangler."""

import math
from dataclasses import replace

import numpy as np

from qarena.circuits.circuit import CX, CZ, RX, RY, RZ, Circuit, Gate, X
from qarena.compiled import entry_point, kernel
from qarena.growth.space import Ansatz, GrowthSpace
from qarena.simulation.lanes import count_bits
from qarena.simulation.rotations import coordinates, extend

Layout = tuple[np.ndarray, np.ndarray]
"""Gates, and an angle for each."""


def circuit_of(space: GrowthSpace, ansatz: Ansatz) -> Circuit:
    """The circuit whose error is the ansatz's."""
    task, angles = space.task, np.zeros(len(ansatz.gates))
    angles[ansatz.gates[:, 0] != CX] = ansatz.parameters
    layout = _with_basis_state(ansatz.gates.copy(), angles, space.offset >> 1, task.qubits)
    circuit = task.circuit(*_on_device(*layout, task.entangler, set(task.edges)))
    if ansatz.images is None:
        return circuit
    return replace(circuit, excitations=tuple(ansatz.images[:-1, 2].tolist()))


def _with_basis_state(gates: np.ndarray, angles: np.ndarray, bits: int, qubits: int) -> Layout:
    """The same state as with X gates on `bits` at the end, with few of them.

    Adding pi to a rotation flips its qubit for nothing, and an X before CX gates flips several.
    """
    if not bits:
        return gates, angles
    turned, x_gates = _flippers(gates, bits, qubits)
    _pass_paulis(gates, angles, bits, turned, x_gates)
    rows = np.column_stack([np.full(len(x_gates), X), x_gates[:, 1], np.full(len(x_gates), -1)])
    return np.insert(gates, x_gates[:, 0], rows, axis=0), np.insert(angles, x_gates[:, 0], 0.0)


@entry_point
def _flippers(gates: np.ndarray, bits: int, qubits: int) -> tuple[np.ndarray, np.ndarray]:
    """Which rotations to add pi to, and the position and qubit of each X gate, that together flip `bits`."""
    images, free, rank = _images(gates, qubits), np.zeros((qubits + 1, 3), np.int64), 0
    spanning = np.empty(qubits, np.int64)
    for position in range(len(gates) - 1, -1, -1):
        if gates[position, 0] in (RX, RY):
            rank, found = extend(free, rank, images[position])
            if count_bits(found) == 1:  # of the rotations that flip the same qubits, the first is taken
                spanning[count_bits(found - 1)] = position

    x_gates, count = np.empty((qubits, 2), np.int64), 0
    left, found = coordinates(free, rank, bits)
    while left:
        position, qubit, image = _best_x_gate(gates, images, free[:rank], bits, qubits)
        count, bits = count + 1, bits ^ image
        x_gates[-count, 0], x_gates[-count, 1] = position, qubit
        left, found = coordinates(free, rank, bits)

    turned = np.zeros(len(gates), np.bool_)
    for place in range(rank):
        turned[spanning[place]] = found >> place & 1
    return turned, x_gates[qubits - count :]


@kernel
def _best_x_gate(
    gates: np.ndarray, images: np.ndarray, free: np.ndarray, bits: int, qubits: int
) -> tuple[int, int, int]:
    """The place, qubit and image of the X that leaves the fewest of `bits` for other X gates to flip."""
    fewest, best = qubits + 1, (0, 0, 0)
    for qubit in range(qubits):
        left = count_bits(coordinates(free, len(free), bits ^ 1 << qubit)[0])
        if left < fewest:
            fewest, best = left, (len(gates), qubit, 1 << qubit)
    for position in range(len(gates) - 1, -1, -1):
        left = count_bits(coordinates(free, len(free), bits ^ images[position])[0])
        if gates[position, 0] == CX and left < fewest:
            fewest, best = left, (position, gates[position, 1], images[position])
    return best


@kernel
def _images(gates: np.ndarray, qubits: int) -> np.ndarray:
    """For each gate, the qubits that an X before it, on its first qubit, flips by the circuit's end."""
    of_qubit, images = 1 << np.arange(qubits), np.empty(len(gates), np.int64)
    for position in range(len(gates) - 1, -1, -1):
        if gates[position, 0] == CX:
            of_qubit[gates[position, 1]] ^= of_qubit[gates[position, 2]]
        images[position] = of_qubit[gates[position, 1]]
    return images


@entry_point
def _pass_paulis(
    gates: np.ndarray, angles: np.ndarray, bits: int, turned: np.ndarray, x_gates: np.ndarray
) -> None:
    """Move X gates on `bits` from the end to their flippers. Only Z gates reach the front, and |0...0>."""
    x, z = bits, 0
    for position in range(len(gates) - 1, -1, -1):
        for row in range(len(x_gates)):
            if x_gates[row, 0] == position + 1:
                x ^= 1 << x_gates[row, 1]
        kind, qubit, target = gates[position, 0], gates[position, 1], gates[position, 2]
        if kind == CX:
            x, z = x ^ (x >> qubit & 1) << target, z ^ (z >> target & 1) << qubit
            continue
        own_x, own_z = int(kind != RZ) << qubit, int(kind != RX) << qubit
        if x & own_z ^ z & own_x:
            angles[position] = -angles[position]
        if turned[position]:
            angles[position], x, z = angles[position] + math.pi, x ^ own_x, z ^ own_z


def _on_device(gates: np.ndarray, angles: np.ndarray, entangler: int, edges: set[tuple[int, int]]) -> Layout:
    """A CX is a CZ between RY gates by pi/2, and so is the CX that runs the other way.

    Those merge with the RY gates beside them. Which gates remain does not depend on the angles.
    """
    if entangler == CX and edges.issuperset(map(tuple, gates[gates[:, 0] == CX, 1:].tolist())):
        return gates, angles
    result: list[tuple[Gate, float]] = []
    last_ry: dict[int, int] = {}
    free: set[int] = set()

    def add(gate: Gate, angle: float, *, is_free: bool = False) -> None:
        place = last_ry.get(gate.qubit, len(result)) if gate.kind == RY else len(result)
        if place == len(result):
            result.append((gate, 0.0))
        result[place] = gate, result[place][1] + angle
        for qubit in gate.qubits:
            last_ry.pop(qubit, None)
        if gate.kind == RY:
            last_ry[gate.qubit] = place
        if is_free:
            free.add(place)

    for row, angle in zip(gates.tolist(), angles.tolist(), strict=True):
        gate = Gate(*row)
        if gate.kind != CX or (entangler == CX and gate.qubits in edges):
            add(gate, angle, is_free=True)
            continue
        control, target = gate.qubits
        rotations = {target: -math.pi / 2} | ({control: math.pi / 2} if entangler == CX else {})
        for qubit, extra in rotations.items():
            add(Gate(RY, qubit), extra)
        add(Gate(CX, target, control) if entangler == CX else Gate(CZ, *sorted(gate.qubits)), 0.0)
        for qubit, extra in rotations.items():
            add(Gate(RY, qubit), -extra)
    kept = [pair for place, pair in enumerate(result) if pair[0].kind != RY or pair[1] or place in free]
    return np.array([gate for gate, _ in kept], dtype=np.int64).reshape(-1, 3), np.array([a for _, a in kept])
