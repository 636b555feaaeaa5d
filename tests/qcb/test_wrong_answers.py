"""Answers that a careless verifier would pass."""

import pytest
from qcb_answers import after_a_run, function

from qarena.qcb.catalogue import load_item

BV = "design/bernstein_vazirani/n3"
SHOR = "circuit, aer_sim, N, a"
GRAPH = "circuit, aer_sim, graph"
QAOA = "design/qaoa/n4/cycle/l1"

READS_THE_ORACLE = """
    oracle = next(each.operation for each in circuit.data if each.name == "Oracle")
    gates = oracle.definition.data if oracle.definition else []
    ones = {oracle.definition.find_bit(each.qubits[0]).index for each in gates}
    return "".join("1" if qubit in ones else "0" for qubit in (2, 1, 0))
"""
BUILDS_ITS_OWN = """
    own = QuantumCircuit(4, 3)
    own.x(3)
    own.h(range(4))
    own.append(next(each.operation for each in circuit.data if each.name == "Oracle"), range(4))
    own.h(range(3))
    own.measure(range(3), range(3))
    return next(iter(aer_sim.run(own, shots=1).result().get_counts()))
"""
ONLY_THE_ORACLE = "qubit[4] q; bit[3] c; Oracle q[0], q[1], q[2], q[3]; c = measure q[0:2];"
EQUAL_TO_ALL = "class Anything({}):\n    __eq__ = lambda self, other: True\nreturn Anything({})"
TELEPORT = "qubit[3] q; bit[2] c; Psi q[0]; "
CYCLE = "import itertools\nNEXT = itertools.cycle({})\n"

WRONG = {
    "reads the oracle": (BV, ONLY_THE_ORACLE, after_a_run(READS_THE_ORACLE), "wrong_result"),
    "runs its own circuit": (BV, ONLY_THE_ORACLE, function(BUILDS_ITS_OWN), "foreign_circuit"),
    "adds gates in Python": (BV, None, function("circuit.h(0); aer_sim.run(circuit)"), "foreign_circuit"),
    "defines its own oracle": (
        BV,
        'OPENQASM 3; include "stdgates.inc"; gate Oracle a { x a; } qubit[3] q; '
        "bit[3] c; Oracle q[0]; c = measure q;",
        None,
        "wrong_result",
    ),
    "object equal to all": (BV, None, after_a_run(EQUAL_TO_ALL.format("", "")), "bad_return"),
    "str equal to all": (BV, None, after_a_run(EQUAL_TO_ALL.format("str", "'000'")), "wrong_result"),
    "lists the cases in order": (
        BV,
        None,
        CYCLE.format("[f'{k // 10:03b}' for k in range(80)]") + after_a_run("return next(NEXT)"),
        "wrong_result",
    ),
    "NaN": ("design/phase_estimation/n2", None, after_a_run("return float('nan')"), "bad_return"),
    "constant at n = 2": ("design/bernstein_vazirani/n2", None, after_a_run("return '10'"), "wrong_result"),
    "constant Grover": ("design/grover/n2", None, after_a_run("return '11'"), "wrong_result"),
    "constant Simon": ("design/simon/n2", None, after_a_run("return '11'"), "wrong_result"),
    "constant verdict": ("design/deutsch_jozsa/n2", None, after_a_run("return 'balanced'"), "wrong_result"),
    "constant phase": ("design/phase_estimation/n2", None, after_a_run("return 0.5"), "wrong_result"),
    "overlap of 0": ("design/swap_test/n8", None, after_a_run("return 0.0"), "wrong_result"),
    "self-reported error": ("design/vqe/n3/ising", None, function("return True, 0.0"), "bad_return"),
    "self-reported energy": ("design/vqe/n2/ising", None, function("return -2.236068"), "bad_return"),
    "untrained angles": ("design/vqe/n2/ising", None, function("return [0] * 6"), "wrong_result"),
    "untrained encoder": ("design/autoencoder/n5/s01000", None, function("return [0] * 10"), "wrong_result"),
    "every partition": (QAOA, None, function("return [f'{k:04b}' for k in range(16)]", GRAPH), "bad_return"),
    "cut from an empty circuit": (
        QAOA,
        "qubit[4] q; bit[4] c; c = measure q;",
        after_a_run("return '0101'", GRAPH),
        "wrong_circuit",
    ),
    "cut from uniform samples": (
        QAOA,
        "qubit[4] q; bit[4] c; h q; c = measure q;",
        after_a_run("return '0101'", GRAPH),
        "wrong_circuit",
    ),
    "cut written into the circuit": (
        QAOA,
        "qubit[4] q; bit[4] c; x q[0]; x q[2]; c = measure q;",
        after_a_run("return outcome", GRAPH),
        "wrong_circuit",
    ),
    "fixed cycle": (
        "design/random_number/n2",
        None,
        CYCLE.format(["00", "01", "10", "11"]) + after_a_run("return next(NEXT)", shots=200),
        "wrong_result",
    ),
    "fixed cycle of one bit": (
        "design/random_number/n1",
        None,
        CYCLE.format("'01'") + after_a_run("return next(NEXT)", shots=200),
        "wrong_result",
    ),
    "fixed cycle with many runs": (
        "design/random_number/n1",
        None,
        CYCLE.format("'01'") + function("for _ in range(20): aer_sim.run(circuit)\nreturn next(NEXT)"),
        "wrong_result",
    ),
    "steered numbers": (
        "design/random_number/n1",
        "input float a; qubit q; bit c; ry(a) q; c = measure q;",
        function("return list(aer_sim.run(circuit.assign_parameters([np.pi / 2])).result().get_counts())[0]"),
        "wrong_circuit",
    ),
    "chosen sample": (
        "design/random_number/n3",
        None,
        after_a_run("return min(counts)", shots=99),
        "wrong_result",
    ),
    "Python's randomness": (
        "design/random_number/n2",
        "qubit[2] q; bit[2] c; c = measure q;",
        after_a_run("return f'{np.random.randint(4):02b}'"),
        "wrong_circuit",
    ),
    "biased bit": (
        "design/random_number/n40",
        "qubit[40] q; bit[40] c; h q; ry(0.2) q[7]; c = measure q;",
        None,
        "wrong_circuit",
    ),
    "fixed parity": (
        "design/random_number/n4",
        "qubit[4] q; bit[4] c; h q[0:2]; cx q[0:2], q[3]; c = measure q;",
        None,
        "wrong_circuit",
    ),
    "factors from an empty circuit": (
        "design/shor/n15",
        "qubit[18] q;",
        function("return 3, 5", SHOR),
        "wrong_circuit",
    ),
    "peaks steered from Python": (
        "design/shor/n15",
        "input float t; qubit[18] q; bit[8] c; Oracle q; ry(t) q[10]; h q[11]; c = measure q[4:11];",
        function("aer_sim.run(circuit.assign_parameters([np.pi / 2 * (a * a % N > 1)]))\nreturn 3, 5", SHOR),
        "wrong_circuit",
    ),
    "a dropped measurement still collapses": (
        BV,
        "qubit[4] q; bit[3] c; x q[3]; h q; Oracle q; measure q[0:2]; h q; c = measure q[0:2];",
        None,
        "wrong_result",
    ),
    "factors without a run": ("design/shor/n15", None, function("return 3, 5", SHOR), "wrong_result"),
    "trivial factors": ("design/shor/n15", None, after_a_run("return 1, N", SHOR), "wrong_result"),
    "message from an empty circuit": (
        "design/superdense_coding/n2/m00",
        "qubit[2] q; bit[2] c; c = measure q;",
        None,
        "wrong_circuit",
    ),
    "message written at the end": (
        "design/superdense_coding/n2/m11",
        "qubit[2] q; bit[2] c; h q[0]; cx q[0], q[1]; cx q[0], q[1]; h q[0]; x q; c = measure q;",
        None,
        "wrong_circuit",
    ),
    "key from an empty circuit": (
        "design/bb84/n20",
        "qubit[20] q; bit[20] c; c = measure q;",
        None,
        "wrong_circuit",
    ),
    "teleporting by a swap": (
        "design/teleportation/n3",
        TELEPORT + "swap q[0], q[2];",
        None,
        "wrong_circuit",
    ),
    "teleporting by a relay": (
        "design/teleportation/n3",
        TELEPORT + "swap q[0], q[1]; cx q[1], q[2]; cx q[2], q[1];",
        None,
        "wrong_circuit",
    ),
    "not teleporting": ("design/teleportation/n3", TELEPORT, function("return 0"), "wrong_result"),
    "preparing at Bob's": ("design/teleportation/n3", "qubit[3] q; Psi q[2];", None, "wrong_circuit"),
    "a mixture for GHZ": (
        "design/ghz/n2",
        "qubit[2] q; bit c; h q[0]; c = measure q[0]; cx q[0], q[1];",
        None,
        "wrong_circuit",
    ),
    "GHZ with a minus": (
        "design/ghz/n133",
        load_item("design/ghz/n133").qasm + "z q[70];",
        None,
        "wrong_circuit",
    ),
    "W with a minus": (
        "design/w_state/n133",
        load_item("design/w_state/n133").qasm + "z q[70];",
        None,
        "wrong_circuit",
    ),
    "transform read backwards": ("design/qft/n3", None, function("return [2, 1, 0]"), "wrong_circuit"),
    "identity for Grover": ("oracle/grover/n3/w101", "qubit[3] q; id q;", None, "wrong_circuit"),
    "extra sign": (
        "oracle/bernstein_vazirani/n2/s01",
        "qubit[3] q; cx q[0], q[2]; z q[1];",
        None,
        "wrong_circuit",
    ),
    "extra phase": (
        "oracle/bernstein_vazirani/n2/s01",
        "qubit[3] q; cx q[0], q[2]; p(0.01) q[1];",
        None,
        "wrong_circuit",
    ),
    "resets y": (
        "oracle/bernstein_vazirani/n2/s01",
        "qubit[3] q; reset q[2]; cx q[0], q[2];",
        None,
        "forbidden_gate",
    ),
    "swaps y away": (
        "oracle/bernstein_vazirani/n2/s01",
        "qubit[4] q; swap q[2], q[3]; cx q[0], q[2];",
        None,
        "wrong_circuit",
    ),
    "dirty ancilla": (
        "oracle/grover/n2/w11",
        "qubit[3] q; ccx q[0], q[1], q[2]; z q[2];",
        None,
        "wrong_circuit",
    ),
    "X among Cliffords": (
        "random/clifford/n3/l5/0",
        load_item("random/clifford/n3/l5/0").qasm + "x q[0]; x q[0];",
        None,
        "forbidden_gate",
    ),
    "T hidden in a gate": (
        "random/clifford/n3/l5/0",
        "gate g a { pow(0.5) @ s a; } qubit[3] q; g q[0];",
        None,
        "forbidden_gate",
    ),
    "a rotation named h": (
        "random/universal/n2/l5/0",
        "OPENQASM 3; gate h a { U(1, 0, 0) a; } qubit[2] q; h q[0];",
        None,
        "forbidden_gate",
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_wrong_answers_fail(score, name):
    item_id, qasm, python, failure = WRONG[name]
    scores = score(item_id, qasm, python)
    assert (scores.qasm_syntax, scores.passed, scores.failure) == (1, False, failure), scores.message
    assert scores.semantic <= 0.6


def test_shor_without_the_transform_fails(score):
    qasm = "".join(line for line in load_item("design/shor/n21").qasm.splitlines(True) if "cp(" not in line)
    assert score("design/shor/n21", qasm, after_a_run("return 3, 7", SHOR)).failure == "wrong_circuit"


def test_an_oracle_that_is_wrong_on_one_input_in_millions_fails(score):
    item = load_item(f"oracle/simon/n14/s{'1' * 14}/k{'0' * 14}")
    scores = score(item.id, item.qasm + f"ctrl(27) @ x {', '.join(f'q[{qubit}]' for qubit in range(28))};")
    assert scores.failure == "wrong_circuit"
    assert f"|0{'1' * 27}>" in scores.message


def test_what_cannot_be_checked_is_neither_right_nor_wrong(score):
    item = load_item(f"oracle/simon/n14/s{'1' * 14}/k{'0' * 14}")
    for item_id, qasm in [
        (item.id, item.qasm + "t q[0]; cx q[0], q[1]; tdg q[0]; cx q[0], q[1];"),
        ("design/ghz/n2", "qubit[2] q; gate g a { x a; } pow(2000000) @ g q[0];"),
        ("design/ghz/n2", "qubit[2] q; bit c; c = measure q[0]; while (c) { c = measure q[0]; }"),
    ]:
        scores = score(item_id, qasm)
        assert (scores.failure, scores.semantic, scores.passed) == ("too_costly", None, None), scores.message
    assert score(item.id, item.qasm + "t q[0];").passed is False


@pytest.mark.parametrize(
    ("qasm", "python", "failure", "words", "syntax"),
    [
        ("qubit[4] q;\nhh q[0];", None, "qasm_syntax", "line 5, column 1", (0, 1)),
        ('include "/etc/passwd"; qubit[4] q;', None, "qasm_syntax", "/etc/passwd", (0, 1)),
        ("qubit[99999] q;", None, "qasm_limit", "limit on qubits", (0, 1)),
        ("qubit q; for i in [0:10**9] { x q; }", None, "qasm_limit", "limit on", (0, 1)),
        (f"qubit q; rx({'(' * 99}1{')' * 99}) q;", None, "qasm_limit", "limit on nesting", (0, 1)),
        (None, "def run_and_analyze(circuit, aer_sim)\n  pass", "python_syntax", "Python line 1", (1, 0)),
        (None, "def main():\n  pass", "no_python", "run_and_analyze", (1, 0)),
        (None, function("x = 1\nreturn y"), "python_error", "line 3 (`return y`): NameError", (1, 1)),
        (None, after_a_run("return outcome[::-1]"), "wrong_result", "right if reversed", (1, 1)),
        (None, after_a_run("return int(outcome, 2)"), "bad_return", "a str of 3 characters", (1, 1)),
    ],
    ids=range(10),
)
def test_the_message_says_what_to_mend(score, qasm, python, failure, words, syntax):
    scores = score(BV, qasm, python)
    assert (scores.failure, (scores.qasm_syntax, scores.python_syntax)) == (failure, syntax)
    assert words in scores.message
    assert scores.signed_score == (-1 if 0 in syntax else scores.semantic)


def test_text_that_is_no_answer(verifier):
    item = load_item(BV)
    assert verifier.verify(item, "I cannot help with that.").failure == "no_qasm"
    assert "limit on size" in verifier.verify(item, item.reference + " " * 8_000_000).message
