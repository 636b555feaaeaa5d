"""Every baseline that applies to a task."""

from scipy import sparse

from qarena.baselines import hardware_efficient
from qarena.config.tasks import ELECTRONIC_KINDS
from qarena.simulation.gates import ROTATIONS, Circuit
from qarena.tasks.molecules import qubit_mapping
from qarena.tasks.task import Task
from qarena.tasks.vqc import ClassifierProblem
from qarena.tasks.vqe import EnergyProblem

MAX_QUBITS = 14
"""Beyond this the baselines would take far longer than the search."""


def baselines(task: Task) -> dict[str, Circuit]:
    """Each method's circuit, with angles optimised without noise."""
    problem = task.problem
    if problem.one_qubit_gates != ROTATIONS or task.qubits > MAX_QUBITS:
        return {}
    if isinstance(problem, ClassifierProblem):
        return {
            f"hardware-efficient-{layers}": hardware_efficient.train(task, layers)[1] for layers in (2, 3, 4)
        }
    if task.settings.kind not in ELECTRONIC_KINDS or not isinstance(problem, EnergyProblem):
        return {"hardware-efficient": hardware_efficient.shallowest(task)}

    from qarena.baselines.coupled_cluster import CoupledCluster

    mapping = qubit_mapping(task.settings)
    circuits = {"hardware-efficient": hardware_efficient.shallowest(task, mapping.reference)}
    if _is_connected(task):
        cluster = CoupledCluster(problem.hamiltonian, mapping.excitations(), mapping.reference)
        circuits["uccsd"] = cluster.compile(cluster.uccsd(), task)
        circuits["adapt-vqe"] = cluster.compile(cluster.adapt(task.threshold), task)
    return circuits


def _is_connected(task: Task) -> bool:
    graph = sparse.dok_array((task.qubits, task.qubits))
    for edge in task.edges:
        graph[edge] = 1
    return sparse.csgraph.connected_components(graph, directed=False)[0] == 1
