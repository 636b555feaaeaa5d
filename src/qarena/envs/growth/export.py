"""From a grown circuit to one of the task's: with its basis state, and in the device's entangler."""

import math

import numpy as np

from qarena.envs.growth.space import GrowthSpace, Sprout
from qarena.simulation.gates import CX, CZ, RX, RY, RZ, Circuit, Gate, X
from qarena.simulation.spans import Span

Layout = list[tuple[Gate, float]]


def circuit_of(space: GrowthSpace, sprout: Sprout) -> Circuit:
    """The circuit whose error is the sprout's."""
    angles = iter(sprout.parameters.tolist())
    layout = [(Gate(*row), 0.0 if row[0] == CX else next(angles)) for row in sprout.gates.tolist()]
    layout = _with_basis_state(layout, space.offset >> 1, space.task.qubits)
    layout = _on_device(layout, space.task.entangler, set(space.task.edges))
    return space.task.circuit([gate for gate, _ in layout], [angle for _, angle in layout])


def _with_basis_state(layout: Layout, bits: int, qubits: int) -> Layout:
    """The same state as with X gates on `bits` at the end, with few of them.

    Half a turn more of a rotation flips its qubit for nothing, and an X before CX gates flips several.
    """
    turns, crosses = _flippers(layout, bits, qubits)
    result: Layout = []
    x, z = bits, 0  # the Pauli gates that are still to be placed, as they would act here
    for position in range(len(layout), -1, -1):
        for qubit in crosses.get(position, ()):
            result.append((Gate(X, qubit), 0.0))
            x ^= 1 << qubit
        if position == 0:
            break
        gate, angle = layout[position - 1]
        kind, qubit, target = gate
        if kind == CX:
            x, z = x ^ (x >> qubit & 1) << target, z ^ (z >> target & 1) << qubit
        else:
            own_x, own_z = (kind != RZ) << qubit, (kind != RX) << qubit
            angle = -angle if (x & own_z ^ z & own_x) else angle
            if position - 1 in turns:
                angle, x, z = angle + math.pi, x ^ own_x, z ^ own_z
        result.append((gate, angle))
    return result[::-1]  # what is left is Z gates, on |0...0>


def _flippers(layout: Layout, bits: int, qubits: int) -> tuple[set[int], dict[int, list[int]]]:
    """The rotations to turn further, and the X gates before each position, that together flip `bits`."""
    images = [1 << qubit for qubit in range(qubits)]
    places = {image: (len(layout), qubit) for qubit, image in enumerate(images)}
    rotations: dict[int, int] = {}
    for position in reversed(range(len(layout))):
        kind, qubit, target = layout[position][0]
        if kind == CX:
            images[qubit] ^= images[target]
            places.setdefault(images[qubit], (position, qubit))
        elif kind != RZ:
            rotations[images[qubit]] = position
    free, options = Span(rotations), np.array(list(places))
    crosses: dict[int, list[int]] = {}
    while free.split(bits)[0]:
        image = int(options[np.bitwise_count(free.split(options ^ bits)[0]).argmin()])
        position, qubit = places[image]
        crosses.setdefault(position, []).append(qubit)
        bits ^= image
    coordinates = free.split(bits)[1]
    return {rotations[flip] for place, flip in enumerate(free.basis) if coordinates >> place & 1}, crosses


def _on_device(layout: Layout, entangler: int, edges: set[tuple[int, int]]) -> Layout:
    """A CX is a CZ between quarter turns about Y, and so is the CX that runs the other way.

    The turns merge with the RY gates beside them. Which gates remain does not depend on the angles.
    """
    if entangler == CX and edges.issuperset(gate.qubits for gate, _ in layout if gate.kind == CX):
        return layout
    result: Layout = []
    last_turn: dict[int, int] = {}
    free: set[int] = set()

    def add(gate: Gate, angle: float, *, is_free: bool = False) -> None:
        place = last_turn.get(gate.qubit, len(result)) if gate.kind == RY else len(result)
        if place == len(result):
            result.append((gate, 0.0))
        result[place] = gate, result[place][1] + angle
        for qubit in gate.qubits:
            last_turn.pop(qubit, None)
        if gate.kind == RY:
            last_turn[gate.qubit] = place
        if is_free:
            free.add(place)

    for gate, angle in layout:
        if gate.kind != CX or (entangler == CX and gate.qubits in edges):
            add(gate, angle, is_free=True)
            continue
        control, target = gate.qubits
        turns = {target: -math.pi / 2} | ({control: math.pi / 2} if entangler == CX else {})
        for qubit, turn in turns.items():
            add(Gate(RY, qubit), turn)
        add(Gate(CX, target, control) if entangler == CX else Gate(CZ, *sorted(gate.qubits)), 0.0)
        for qubit, turn in turns.items():
            add(Gate(RY, qubit), -turn)
    return [
        (gate, angle)
        for place, (gate, angle) in enumerate(result)
        if gate.kind != RY or angle or place in free
    ]
