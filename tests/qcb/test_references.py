"""References pass and changed references fail, with Qiskit as a second judge of what they compute."""

import itertools
import re

import numpy as np
import pytest
from qcb_answers import in_qiskit
from qiskit import qasm3, transpile
from qiskit.quantum_info import Operator, SparsePauliOp, Statevector
from qiskit_aer import AerSimulator

from qarena.config.qcb import TASKS
from qarena.errors import InputError
from qarena.qasm import parse
from qarena.qcb import answers
from qarena.qcb.catalogue import item_ids, load_item
from qarena.qcb.controls import broken_answer, empty_answer
from qarena.qcb.simulate import sparse
from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.steps import lower

SAMPLING = ("grover", "simon", "simon_multi", "simon_ternary", "phase_estimation", "shor", "swap_test")
LARGE = [
    "bernstein_vazirani/n30",
    "deutsch_jozsa/n30",
    "ghz/n133",
    "w_state/n133",
    "random_number/n133",
    "shor/n15",
    "shor/n21",
    "qft/n30",
    "simon/n13",  # two of its hidden Toffoli gates cancel
    "simon/n30",
    "simon_multi/n11",
    "simon_multi/n30",
    "swap_test/n20",
    "bb84/n50",
    "grover/n9",
    "phase_estimation/n10",
    "vqe/n7/heisenberg",
]


def assert_reference_passes(verifier, item):
    scores = verifier.verify(item, item.reference)
    assert scores.passed, f"{item.id}: {scores.message}"
    assert scores.semantic >= (0.95 if item.suite == "design" and item.algorithm in SAMPLING else 1.0)
    assert (scores.qasm_syntax, scores.strict, scores.gate_ratio) == (1, True, 1.0)


@pytest.mark.parametrize("task", TASKS)
def test_references_pass_and_controls_fail(verifier, task):
    for item in map(load_item, item_ids([task], max_n=3, per_size=4)):
        assert_reference_passes(verifier, item)
        broken = verifier.verify(item, broken_answer(item))
        assert (broken.qasm_syntax, broken.passed) == (1, False), item.id
        assert broken.failure in ("wrong_circuit", "wrong_result"), broken.message
        assert verifier.verify(item, empty_answer(item)).passed == item.empty_passes, item.id


@pytest.mark.slow
@pytest.mark.parametrize(
    "item_id",
    [f"design/{name}" for name in LARGE]
    + [item_ids([task], per_size=1)[-1] for task in TASKS if not task.startswith("design")],
)
def test_large_references_pass_and_broken_ones_fail(verifier, item_id):
    item = load_item(item_id)
    assert_reference_passes(verifier, item)
    assert verifier.verify(item, broken_answer(item)).passed is False


@pytest.mark.parametrize("task", [task for task in TASKS if task.startswith("oracle")])
def test_deleting_an_oracles_line_fails_exactly_when_qiskit_sees_a_change(verifier, task):
    item = load_item(item_ids([task], max_n=2 if "simon" in task else 3, per_size=1)[-1])
    lines = item.qasm.splitlines(keepends=True)
    # Inputs with ancillas at 0, that keep the promise where there is one.
    inputs = range(1 << item.check.width)
    if item.algorithm == "triangle":
        inputs = [0b0111, 0b1111]
    if item.algorithm == "simon_ternary":
        inputs = [index for index in inputs if index & 3 != 3 and index & 12 != 12]

    def columns(text):
        circuit = qasm3.loads(text.replace('include "customgates.inc";', item.given))
        return Operator(circuit).data[:, list(inputs)]

    original = columns(item.qasm)
    for place in [place for place, line in enumerate(lines) if line.startswith("  ")][:6]:
        mutant = "".join(lines[:place] + lines[place + 1 :])
        is_same = abs(np.vdot(original, columns(mutant))) > len(inputs) - 1e-6
        assert verifier.verify(item, mutant).passed == is_same


def image_of(item, index):
    (found,) = np.flatnonzero(
        Statevector.from_int(index, 1 << item.check.width).evolve(in_qiskit(item)).data.round(6)
    )
    return found


@pytest.mark.parametrize(
    ("item_id", "x", "width", "f"),
    [
        ("oracle/bernstein_vazirani/n3/s110", 0b011, 3, 1),
        ("oracle/deutsch_jozsa/n3/b001", 0b011, 3, 1),
        ("oracle/simon/n3/s110/k001", 0b011, 3, 0b100),
        ("oracle/simon/n3/s110/k001", 0b100, 3, 0b101),
        ("oracle/simon_multi/n2/s01/s11/k10", 0b01, 2, 0b10),
        ("oracle/simon_ternary/n2/s12/k10", 0b0001, 4, 0b10),  # (0, 1) - 1*2*(1, 2) + (1, 0) = (2, 0)
    ],
)
def test_oracles_compute_what_was_worked_out_on_paper(item_id, x, width, f):
    assert image_of(load_item(item_id), x) == x | f << width


def test_reflections_are_the_textbook_matrices():
    assert Operator(in_qiskit(load_item("oracle/diffusion/n3"))).equiv(np.full((8, 8), 2 / 8) - np.eye(8))
    assert Operator(in_qiskit(load_item("oracle/grover/n3/w110"))).equiv(np.diag([1, 1, 1, 1, 1, 1, -1, 1]))


@pytest.mark.parametrize("item_id", ["random/clifford/n3/l30/0", "random/universal/n5/l100/17"])
def test_a_prompt_lists_the_state_that_qiskit_finds(item_id):
    item = load_item(item_id)
    listed = np.zeros(1 << item.n, dtype=complex)
    for label, value in re.findall(r"\|([01]+)>: (\S+)i", item.prompt):
        listed[int(label, 2)] = complex(f"{value}j")
    assert listed == pytest.approx(Statevector(in_qiskit(item)).data, abs=1e-4)


def test_named_states_have_the_textbook_amplitudes():
    assert Statevector(in_qiskit(load_item("design/ghz/n3"))).data == pytest.approx(
        np.eye(8)[[0, 7]].sum(0) / 2**0.5
    )
    assert Statevector(in_qiskit(load_item("design/encoding/n2/amplitude/0"))).data == pytest.approx(
        np.array([1.5, 0, -2, 3]) / 15.25**0.5
    )
    steps = lower(parse(load_item("design/w_state/n133").qasm).ops, Budget())
    indices, amplitudes = sparse.evolve(steps, 133, Budget())
    assert sorted(indices) == [1 << qubit for qubit in range(133)]
    assert amplitudes == pytest.approx(133**-0.5)
    item = load_item("design/qft/n3")
    case = item.check.cases[3]
    expected = np.exp(2j * np.pi * int(case.expected, 2) * np.arange(8) / 8) / 8**0.5
    assert Statevector(in_qiskit(item, case.include)).data == pytest.approx(expected)


@pytest.mark.parametrize(
    "name",
    [
        "bernstein_vazirani/n3",
        "deutsch_jozsa/n3",
        "grover/n3",
        "simon/n3",
        "phase_estimation/n4",
        "swap_test/n2",
    ],
)
def test_references_also_work_on_aer_itself(name):
    item, scope = load_item(f"design/{name}"), {}
    exec(item.python, scope)
    case = item.check.cases[5]
    circuit = transpile(in_qiskit(item, case.include), basis_gates=["u", "cx"], optimization_level=0)
    found = scope["run_and_analyze"](circuit, AerSimulator(seed_simulator=1))
    tolerance = 1 / 16 if "phase" in name else 0.015
    assert found == (
        pytest.approx(case.expected, abs=tolerance) if isinstance(found, float) else case.expected
    )


@pytest.mark.parametrize("modulus", [15, 21, 91])
def test_shors_oracle_is_modular_exponentiation(modulus):
    m, case = modulus.bit_length(), load_item(f"design/shor/n{modulus}").check.cases[0]
    pairs = list(itertools.product(range(modulus), [0, 1, 2, 7, 4**m - 1]))
    start = np.array([w | e << m for w, e in pairs]), np.ones(len(pairs), dtype=complex)
    indices, _ = sparse.evolve(lower(case.gates["Oracle"].body, Budget()), 4 * m + 2, Budget(), start)
    assert indices.tolist() == [w * pow(case.arguments["a"], e, modulus) % modulus | e << m for w, e in pairs]


def test_ground_energies_agree_with_qiskit():
    assert load_item("design/vqe/n2/heisenberg").check.cases[0].expected == -3
    for name in ("ising", "spin_chain"):
        (case,) = load_item(f"design/vqe/n5/{name}").check.cases
        matrix = SparsePauliOp.from_list(case.arguments["hamiltonian"]).to_matrix()
        assert case.expected == pytest.approx(np.linalg.eigvalsh(matrix)[0], abs=1e-6)


@pytest.mark.slow
def test_the_full_set_has_25_algorithms_and_the_published_size():
    ids = item_ids()
    assert len({each.split("/")[1] for each in ids}) == 25
    assert len(set(ids)) == len(ids)
    design = item_ids(["design"])
    assert len(ids) - len(design) + sum(load_item(each).points for each in design) >= 120_290
    assert len(item_ids(["clifford"])) == 38_940


def test_items_depend_on_their_id_and_seed_alone():
    for item_id in ("random/universal/n4/l40/1", "design/simon/n8"):
        first, again, other = load_item(item_id), load_item(item_id), load_item(item_id, seed=1)
        assert (first.prompt, first.reference, first.target) == (again.prompt, again.reference, again.target)
        assert first.target != other.target


def test_items_with_the_same_right_answers_share_a_target():
    assert len({load_item(each).target for each in item_ids(["oracle/deutsch_jozsa"], max_n=3)}) == 2 * 4


def test_prompts_state_the_bit_order_and_hide_the_cases():
    for item in map(load_item, item_ids(max_n=1, per_size=1)):
        assert "rightmost character is qubit 0" in item.prompt
        assert answers.read(item.reference) == (item.qasm, item.python)
    item = load_item("design/bernstein_vazirani/n12")
    assert not any(case.expected in item.prompt + item.reference + item.include for case in item.check.cases)


@pytest.mark.parametrize(
    ("item_id", "advice"),
    [
        ("design/grovr/n3", "nearest is 'design/grover'"),
        ("design/grover/n15", "n2 to n14"),
        ("design/shor/n35", "n15 or n21 or n91"),
        ("oracle/grover/n3/w10", "oracle/grover/n3/w"),
        ("design/vqe/n3", "design/vqe/n3/ising"),
        ("random/clifford/n3/l61/0", "l1 to l60"),
        ("", "unknown algorithm"),
    ],
)
def test_a_bad_id_is_explained(item_id, advice):
    with pytest.raises(InputError, match=advice):
        load_item(item_id)
