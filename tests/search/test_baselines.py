import numpy as np
import pytest
from judges import cost_of

from qarena.baselines.methods import baselines
from qarena.baselines.pruning import prune
from qarena.simulation.gates import CX, RY, RZ, Gate
from qarena.tasks.loading import make_task


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("h2", {}),
        ("lih4", {}),
        ("h2", {"taper": "full"}),
        ("beh2-bohr", {"coupling": "line", "entangler": "cz"}),
    ],
)
def test_baselines_use_the_tasks_gates_and_qiskit_confirms_their_energy(name, options):
    task = make_task(name, **options)
    circuits = baselines(task)
    assert list(circuits) == ["hardware-efficient", "uccsd", "adapt-vqe"]
    errors = {}
    for method, circuit in circuits.items():
        errors[method] = cost_of(task.problem.instance(), circuit.to_qiskit()) - task.problem.minimum
        pairs = {
            tuple(sorted(g[1:]) if "entangler" in options else g[1:])
            for g in circuit.gates.tolist()
            if g[2] >= 0
        }
        assert pairs <= set(task.edges)
        assert set(circuit.gates[:, 0]) <= {gate.kind for gate in task.gates}
        assert errors[method] == pytest.approx(task.score(circuit).error, abs=1e-9)
    assert errors["uccsd"] < 1e-5  # it is all but exact for two electrons, and for BeH2 in three orbitals
    assert errors["adapt-vqe"] <= task.threshold
    assert (
        errors["hardware-efficient"]
        <= task.problem.hamiltonian.details["hartree_fock"] - task.problem.minimum + 1e-6
    )
    assert circuits["adapt-vqe"].cx <= circuits["uccsd"].cx


def test_the_classifiers_ansatz_has_two_three_and_four_layers():
    assert [(len(c), c.cx) for c in baselines(make_task("vqc3")).values()] == [(10, 4), (15, 6), (20, 8)]


def test_pruning_drops_idle_gates_and_cancelling_pairs():
    task = make_task("h2")
    needed = [Gate(RY, 0), Gate(RY, 1), Gate(CX, 1, 0), Gate(CX, 0, 2), Gate(CX, 1, 3)]
    padded = task.evaluate([Gate(CX, 2, 3), *needed, Gate(CX, 0, 1), Gate(RZ, 2), Gate(CX, 0, 1)])
    pruned = prune(task, padded.circuit)
    np.testing.assert_array_equal(pruned.circuit.gates, needed)
    assert pruned.error <= task.threshold


def test_pruning_does_not_worsen_a_circuit_that_missed_the_threshold():
    task = make_task("h2")
    hartree_fock = task.evaluate([Gate(RY, 0), Gate(RY, 2), Gate(RZ, 3)])
    pruned = prune(task, hartree_fock.circuit)
    assert (len(pruned.circuit), pruned.error) == (2, pytest.approx(hartree_fock.error, abs=1e-8))
