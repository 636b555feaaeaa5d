import itertools

import numpy as np
import pytest
from judges import classifier_outputs, random_circuit
from qiskit.quantum_info import Statevector

from qarena.baselines import hardware_efficient
from qarena.baselines.watch import Watch
from qarena.circuits.circuit import CX, Gate, H
from qarena.tasks import vqls
from qarena.tasks.loading import make_task


def test_three_gates_make_ghz():
    assert make_task("ghz3").evaluate([Gate(H, 0), Gate(CX, 0, 1), Gate(CX, 1, 2)]).error == pytest.approx(
        0, abs=1e-12
    )


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("name", ["vqc3", "vqc3-teacher"])
def test_a_classifier_needs_more_than_one_gate_and_can_be_solved(name, seed):
    task = make_task(name, task_seed=seed)
    assert (
        min(task.evaluate(gates).error for gates in [[], *([gate] for gate in task.gates)]) > task.threshold
    )
    assert hardware_efficient.train(task, 8)[0] < task.threshold


def test_accuracy_is_the_share_of_right_signs():
    task = make_task("vqc3-teacher")
    circuit, points = random_circuit(task, 15, seed=3), task.problem.instance()
    right = np.sign(classifier_outputs(points, circuit.to_qiskit())) == points["label"]
    expected = {f"{split}_accuracy": share for split, share in right.groupby(points["split"]).mean().items()}
    assert task.problem.metrics(circuit, task.noise) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_a_vqsd_state_has_full_rank_and_is_not_yet_diagonal(seed):
    task = make_task("vqsd2", task_seed=seed)
    assert np.linalg.eigvalsh(task.problem.matrix)[0] > 1e-6
    assert task.evaluate([]).error > task.threshold


@pytest.mark.parametrize("name", ["vqsd2", "vqc3", "vqc3-teacher", "maxcut8"])
def test_the_task_seed_fixes_the_instance(name):
    first, again, other = (make_task(name, task_seed=seed).problem.instance() for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_maxcut_has_the_brute_force_optimum_of_a_3_regular_graph():
    task = make_task("maxcut8")
    edges = [np.flatnonzero(pauli.z) for pauli in task.operator.paulis if pauli.z.any()]
    assert np.bincount(np.concatenate(edges)).tolist() == [3] * 8
    cuts = [sum(sides[a] != sides[b] for a, b in edges) for sides in itertools.product((0, 1), repeat=8)]
    assert task.problem.minimum == -max(cuts)


def test_a_circuit_that_meets_the_linear_solvers_threshold_solves_the_system():
    task = make_task("vqls3")
    matrix, right = vqls.system(3)
    solution = np.linalg.solve(matrix, right)
    circuit = hardware_efficient.shallowest(task, None, Watch())
    assert np.linalg.cond(matrix) == pytest.approx(4)
    assert circuit.cx > 0
    assert task.score(circuit).error < task.threshold
    assert (
        abs(Statevector(circuit.to_qiskit()).data @ solution) ** 2 / (solution @ solution)
        > 1 - 16 * task.threshold
    )
