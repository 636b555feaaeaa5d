"""From a Qiskit circuit to one in a task's gates and on its edges."""

from qiskit import QuantumCircuit, transpile
from qiskit.transpiler import CouplingMap
from qiskit.transpiler.passes import Optimize1qGatesDecomposition

from qarena.baselines.watch import Unfinished
from qarena.circuits.circuit import CZ, NAMES, Circuit
from qarena.tasks.task import Task


def compiled(circuit: QuantumCircuit, task: Task) -> Circuit:
    """By Qiskit's transpiler at its highest level. Only the state that it makes of |0...0> is kept."""
    edges = _links(task)
    # Routing permutes the qubits at the end. In the inverse that falls on |0...0>, where it is free.
    inverse = transpile(
        circuit.inverse(),
        basis_gates=_basis(task),
        coupling_map=CouplingMap(edges) if edges else None,
        initial_layout=list(range(task.qubits)),
        optimization_level=3,
        seed_transpiler=0,
    )
    return Circuit.from_qiskit(inverse.inverse())


def as_written(circuit: QuantumCircuit, task: Task) -> Circuit:
    """With the two-qubit gates that it has, as papers count them. Where it needs routing, `compiled`."""
    if not joins_all(task):
        return compiled(circuit, task)
    translated = transpile(circuit, basis_gates=_basis(task), optimization_level=0)
    return Circuit.from_qiskit(Optimize1qGatesDecomposition(_basis(task))(translated))


def joins_all(task: Task) -> bool:
    """Whether the entangler may act on any two qubits, either way round."""
    return len(_links(task)) == task.qubits * (task.qubits - 1)


def check_connected(task: Task) -> None:
    """Raise `Unfinished` if no routing can bring some two qubits together."""
    graph = CouplingMap(task.edges)
    if task.qubits > 1 and not (graph.size() == task.qubits and graph.is_connected()):
        raise Unfinished("skipped: the coupling map is not connected")


def _basis(task: Task) -> list[str]:
    return ["rx", "ry", "rz", NAMES[task.entangler]]


def _links(task: Task) -> list[tuple[int, int]]:
    return task.edges + ([(b, a) for a, b in task.edges] if task.entangler == CZ else [])
