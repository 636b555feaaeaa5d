"""The actions of circuit search, and which of them are legal."""

import math

import numpy as np

from qarena.circuits.circuit import Gate, as_array
from qarena.compiled import entry_point, inner
from qarena.tasks.task import Task

# The columns of `Actions.table`, before the gate's own row.
GATES, FIRST_SIBLING, SIBLINGS, GATE = range(4)
_NEVER = 2**30


class Actions:
    """Index c(N-1) + (k-1) is the entangler from c to (c+k) mod N. One-qubit gates follow, qubit by qubit,
    and then each other gate of the gate set, on each choice of qubits where it fits.

    With `proposed_angles`, each gate with an angle takes that many indices, one for each starting angle.
    """

    def __init__(self, task: Task) -> None:
        qubits, choices, allowed = task.qubits, task.environment.proposed_angles, task.gates
        starts = [math.pi * (2 * (choice + 1) / choices - 1) for choice in range(choices)] or [0.0]
        pairs = [Gate(task.entangler, c, (c + k) % qubits) for c in range(qubits) for k in range(1, qubits)]
        gates = pairs * (task.entangler in task.kinds) + [g for g in allowed if g.kind != task.entangler]
        angles = {kind: starts if task.library.has_angle[kind] else [0.0] for kind in task.kinds}
        self.moves = [(gate, angle) for gate in gates for angle in angles[gate.kind]]
        """The gate and the starting angle of each action."""
        self.first_of = {gate: index for index, (gate, _) in reversed(list(enumerate(self.moves)))}
        """Each gate's first action."""
        # A pair off the coupling map keeps its index, and never fits.
        sizes = dict.fromkeys(pairs, _NEVER) | {g: task.gates_in(g.kind) for g in allowed}
        facts = [(sizes[gate], self.first_of[gate], len(angles[gate.kind])) for gate, _ in self.moves]
        self.table = np.hstack([facts, as_array([gate for gate, _ in self.moves], task.width)])
        """For each action: its export's size, the range of actions with the same gate, and that gate."""
        self.angles = np.array([angle for _, angle in self.moves])
        self._max_gates = task.max_gates
        self.reset()

    def reset(self) -> None:
        """Follow a new circuit, apart from any environment."""
        self._placed: list[int] = []
        self._update()

    def place(self, gate: Gate) -> None:
        """Note a new gate of that circuit in `mask`."""
        self._placed.append(self.first_of[gate])
        self._update()

    def _update(self) -> None:
        placed = np.array(self._placed, dtype=np.int64)
        self.mask = np.empty(len(self.moves), dtype=bool)
        _write_mask(self.table[placed, GATE:], placed, self.table, self._max_gates, self.mask)


@inner
def write_mask(gates: np.ndarray, placed: np.ndarray, table: np.ndarray, room: int, mask: np.ndarray) -> bool:
    """Mark the legal actions after `gates`, whose first actions (or -1) are `placed`. False if there is none.

    That ends the episode, but a policy may still be asked to choose, so the mask is never left empty.
    """
    if _mark(gates, placed, table, room, mask):
        return True
    if not _mark(gates, placed, table, _NEVER - 1, mask):
        _mark(gates[:0], placed, table, _NEVER - 1, mask)
    return False


@inner
def _mark(gates: np.ndarray, placed: np.ndarray, table: np.ndarray, room: int, mask: np.ndarray) -> bool:
    """A gate is illegal while it is the last on all its qubits, or if its export exceeds the room."""
    for action in range(len(mask)):
        mask[action] = table[action, GATES] <= room
    covered = 0
    for index in range(len(gates) - 1, -1, -1):
        touched = 0
        for column in range(1, gates.shape[1]):
            if gates[index, column] >= 0:
                touched |= 1 << gates[index, column]
        if not touched & covered and placed[index] >= 0:
            for action in range(placed[index], placed[index] + table[placed[index], SIBLINGS]):
                mask[action] = False
        covered |= touched
    for legal in mask:  # noqa: SIM110
        if legal:
            return True
    return False


@entry_point
def _write_mask(
    gates: np.ndarray, placed: np.ndarray, table: np.ndarray, room: int, mask: np.ndarray
) -> None:
    write_mask(gates, placed, table, room, mask)
