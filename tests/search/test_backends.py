import itertools

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.circuit import Measure, Parameter
from qiskit.circuit.library import CXGate, CZGate, ECRGate, RZGate, SXGate, XGate
from qiskit.quantum_info import SparsePauliOp, Statevector
from qiskit.transpiler import InstructionProperties, Target
from searching import qarena as command

import qarena
from qarena.errors import InputError
from qarena.storage.parquet import read_metadata
from qarena.tasks.loading import make_task

PAIR_GATES = {"cx": CXGate(), "cz": CZGate(), "ecr": ECRGate()}


def device(couplers, *, readout=None, dead=()):
    """`couplers` maps a pair to its gate and error."""
    qubits = range(1 + max(map(max, couplers)))
    target = Target(num_qubits=len(qubits))
    for gate in (SXGate(), XGate(), RZGate(Parameter("angle"))):
        target.add_instruction(
            gate, {(q,): InstructionProperties(3e-8, 1 if q in dead else 1e-4) for q in qubits}
        )
    errors = dict.fromkeys(qubits, 0.01) | (readout or {})
    target.add_instruction(Measure(), {(q,): InstructionProperties(1e-6, errors[q]) for q in qubits})
    for name, gate in PAIR_GATES.items():
        if own := {pair: InstructionProperties(3e-7, e) for pair, (g, e) in couplers.items() if g == name}:
            target.add_instruction(gate, own)
    return target


def line(errors, gate="ecr"):
    """Its couplers point inward and outward in turn, as a real device's do."""
    return {((q, q + 1) if q % 2 else (q + 1, q)): (gate, error) for q, error in enumerate(errors)}


def seven_in_a_line():
    return device(line([1, 0.05, 0.01, 0.01, 0.01, 0.05]))


def test_every_kind_of_coupler_counts_and_a_broken_one_does_not():
    couplers = {(0, 1): ("cx", 0.005), (1, 2): ("ecr", 0.02), (2, 3): ("cz", 0.01), (0, 3): ("cx", 1)}
    task = make_task("h2", backend=device(couplers), backend_qubits=[0, 1, 2, 3], noise="backend")
    assert task.edges == [(0, 1), (1, 2), (2, 3), (3, 2)]
    rates = [task.noise.depolarizing[edge] for edge in task.edges]
    assert rates == pytest.approx(np.array([0.005, 0.02, 0.01, 0.01]) * 4 / 3)


@pytest.mark.parametrize(
    ("target", "qubits", "message"),
    [
        (seven_in_a_line(), [0, 1, 2, 3], r"qubits \[0\] to \[1, 2, 3\].*backend_qubits: auto"),
        (seven_in_a_line(), [1, 2, 5, 6], r"qubits \[1, 2\] to \[5, 6\]"),
        (device(line([0.01] * 3), dead=[3]), [0, 1, 2, 3], r"qubits \[0, 1, 2\] to \[3\]"),
        (device(line([0.01, 0.01, 1, 0.01])), "auto", "no 4 qubits that working couplers join"),
        (device(line([0.01])), "auto", "needs 4 different qubits of the backend's 2"),
    ],
)
def test_qubits_that_are_not_joined_are_refused(target, qubits, message):
    with pytest.raises(InputError, match=message):
        make_task("h2", backend=target, backend_qubits=qubits)


def test_auto_avoids_bad_couplers_and_bad_readout():
    def chosen(target):
        return sorted(make_task("h2", backend=target, backend_qubits="auto").settings.backend_qubits)

    assert chosen(seven_in_a_line()) == [2, 3, 4, 5]
    assert chosen(device(line([0.01] * 7), readout={0: 0.3, 5: 0.3})) == [1, 2, 3, 4]


@pytest.mark.parametrize("kind", ["operator", "state"])
def test_auto_puts_qubits_that_interact_side_by_side(kind):
    chain = [3, 0, 5, 1, 4, 2]
    pairs = list(itertools.pairwise(chain))
    terms = [("ZZ", pair, -1) for pair in pairs] + [("X", [qubit], -1) for qubit in chain]
    state = np.zeros(64)
    state[[0, *(2**a + 2**b for a, b in pairs)]] = [2, 1, 1, 1, 1, 1]
    problem = SparsePauliOp.from_sparse_list(terms, 6) if kind == "operator" else state
    places = make_task(
        problem, backend=device(line([0.01] * 9)), backend_qubits="auto"
    ).settings.backend_qubits
    assert [abs(places[a] - places[b]) for a, b in pairs] == [1] * 5


@pytest.mark.parametrize("gate", ["ecr", "cz", "cx"])
def test_a_result_for_its_backend_is_native_and_has_the_same_energy(gate):
    target = device(line([1, 0.05, 0.01, 0.01, 0.01, 0.05], gate))
    result = qarena.search("h2", backend=target, agent="grow", objective="cx", steps=300)
    native = result.for_backend()
    assert result.success
    assert sorted(native.layout.final_index_layout()) == [2, 3, 4, 5]
    assert native.count_ops()[gate] == result.cx
    assert all(
        target.instruction_supported(step.name, tuple(native.find_bit(q).index for q in step.qubits))
        for step in native
    )
    energy = Statevector(native).expectation_value(result.operator.apply_layout(native.layout))
    assert energy == pytest.approx(result.cost, abs=1e-9)
    with pytest.raises(InputError, match="no backend"):
        qarena.search("h2", steps=10).for_backend()


@pytest.mark.slow
def test_the_command_writes_the_circuit_on_physical_qubits(tmp_path):
    (tmp_path / "lab.py").write_text(
        "from qiskit.providers.fake_provider import GenericBackendV2\n"
        "backend = GenericBackendV2(6, coupling_map=[[0, 1], [5, 4], [3, 4], [2, 3]], seed=0)\n"
    )
    options = "--backend", "lab:backend", "--agent", "grow", "--steps", 300, "--no-baselines", "--out", "run"
    done = command("search", "h2", *options, "--backend-qubits", "auto", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    native, best = (
        qasm3.loads((tmp_path / "run" / name).read_text()) for name in ("native.qasm", "best.qasm")
    )
    places = read_metadata(tmp_path / "run/summary.parquet")["backend_qubits"]
    assert sorted(places) == [2, 3, 4, 5]
    assert set(native.count_ops()) <= {"cx", "rz", "sx", "x"}
    operator = make_task("h2").operator
    energy = Statevector(native).expectation_value(operator.apply_layout(places, native.num_qubits))
    assert energy == pytest.approx(Statevector(best).expectation_value(operator), abs=1e-9)
