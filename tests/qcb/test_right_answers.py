"""Right answers that look nothing like the reference."""

import pytest
from qcb_answers import after_a_run, function

from qarena.qcb.catalogue import load_item

BV = "design/bernstein_vazirani/n3"
START = "qubit[4] q; bit[3] c; x q[3]; h q;"
CALL = "Oracle q[0], q[1], q[2], q[3];"
END = "h q[0]; h q[1]; h q[2]; c[0] = measure q[0]; c[1] = measure q[1]; c[2] = measure q[2];"
UNMEASURED = f"qubit[4] q; x q[3]; h q; {CALL} h q[0:2];"
TELEPORT = "qubit[3] q; bit[2] c; Psi q[0]; h q[1]; cx q[1], q[2]; cx q[0], q[1]; h q[0];"
TOFFOLI = """h q[2]; cx q[1], q[2]; tdg q[2]; cx q[0], q[2]; t q[2]; cx q[1], q[2]; tdg q[2]; cx q[0], q[2];
    t q[1]; t q[2]; h q[2]; cx q[0], q[1]; t q[0]; tdg q[1]; cx q[0], q[1];"""

QASM = {
    "for": ("design/ghz/n7", "qubit[7] q; h q[0]; for int i in [1:6] { cx q[i - 1], q[i]; }", True),
    "untyped for": ("design/ghz/n7", "qubit[7] q; h q[0];\nfor i in[1:6] {\n cx q[i-1], q[i];\n}", False),
    "const": (BV, f"const int n = 3; qubit[n + 1] q; bit[n] c; x q[n]; h q; {CALL} {END}", True),
    "def": (
        BV,
        f"def spread(qubit[4] r) {{ h r; }} qubit[4] q; bit[3] c; x q[3]; spread(q); {CALL} {END}",
        True,
    ),
    "modifiers": (BV, f"{START} inv @ {CALL} pow(2) @ h q[0]; {END}", True),
    "slices": (BV, f"{START} {CALL} h q[0:2]; c = measure q[0:2];", True),
    "bit == 1": (
        "design/teleportation/n3",
        f"{TELEPORT} c = measure q[0:1]; if (c[1] == 1) x q[2]; if (c[0] == 1) z q[2];",
        True,
    ),
    "deferred corrections": ("design/teleportation/n3", f"{TELEPORT} cx q[1], q[2]; cz q[0], q[2];", True),
    "**": (
        "design/qft/n2",
        "qubit[2] q; Psi q[0], q[1]; h q[1]; cp(2 * pi / 2 ** 2) q[0], q[1]; h q[0]; swap q[0], q[1];",
        True,
    ),
    "arccos": (
        "design/w_state/n2",
        "qubit[2] q; ry(2 * arccos(sqrt(0.5))) q[0]; negctrl @ x q[0], q[1];",
        True,
    ),
    "registers x and y": (
        BV,
        "qubit[3] x; qubit y; bit[3] s; x y; h y; h x; Oracle x[0], x[1], x[2], y; h x; s = measure x;",
        False,
    ),
    "includes": (
        BV,
        f"OPENQASM 3;\ninclude 'oracle.inc';\ninclude 'stdgates.inc';\n{START} {CALL} {END}",
        None,
    ),
    "call over two lines": (BV, f"{START}\nOracle q[0], q[1],\n    q[2], q[3];\n{END}", True),
    "OpenQASM 2": (
        BV,
        'OPENQASM 2.0; include "qelib1.inc"; include "oracle.inc"; qreg q[4]; creg c[3]; x '
        f"q[3]; h q; {CALL} h q; measure q[0] -> c[0]; measure q[1] -> c[1]; measure q[2] -> c[2];",
        True,
    ),
    "oracle in a gate": (
        BV,
        f"gate ask a, b, c, d {{ Oracle a, b, c, d; }} {START} ask q[0], q[1], q[2], q[3]; {END}".replace(
            "a, b, c, d", "a, b, e, d"
        ),
        True,
    ),
    "a measurement that is not stored": (
        "design/simon/n3",
        "qubit[6] q; bit[3] c; h q[0:2]; Oracle q; measure q[3:5]; h q[0:2]; c = measure q[0:2];",
        None,
    ),
    "measurements with no bits": (BV, f"{UNMEASURED} measure q[0:2];", True),
    "final measurement": (
        "design/ghz/n3",
        "qubit[3] q; bit[3] c; h q[2]; cx q[2], q[0]; cx q[0], q[1]; c = measure q;",
        True,
    ),
    "iterative estimation": (
        "design/phase_estimation/n3",
        """qubit a; qubit t; bit[3] c; Psi t;
        for int k in [0:2] {
            reset a; h a;
            for int r in [1:2 ** (2 - k)] { CU_0 a, t; }
            for int j in [0:k - 1] { if (c[j]) { p(-pi / 2 ** (k - j)) a; } }
            h a; c[k] = measure a;
        }""",
        None,
    ),
    "swaps by cx": (
        "design/qft/n15",
        load_item("design/qft/n15").qasm.replace(
            "swap q[0], q[14];", "cx q[0], q[14]; cx q[14], q[0]; cx q[0], q[14];"
        ),
        True,
    ),
    "global phase": ("oracle/grover/n2/w00", "qubit[2] q; z q; cz q[0], q[1];", True),
    "decomposed Toffoli": ("oracle/grover/n3/w111", f"qubit[3] q; h q[2]; {TOFFOLI} h q[2];", True),
    "restored ancilla": (
        "oracle/grover/n2/w11",
        "qubit[3] q; ccx q[0], q[1], q[2]; p(3.1416) q[2]; ccx q[0], q[1], q[2];",
        True,
    ),
    "wide oracle through cz": (
        f"oracle/simon/n14/s{'0' * 13}1/k{'0' * 14}",
        "qubit[14] a; qubit[14] b; h b; for int i in [1:13] { cz a[i], b[i]; } h b;",
        True,
    ),
    "another Clifford circuit": (
        "random/clifford/n3/l5/0",
        load_item("random/clifford/n3/l5/0").qasm + "barrier q; h q; h q; pow(4) @ s q[0];",
        True,
    ),
}

PYTHON = {
    "helpers, imports and a comment": (
        None,
        "# Bernstein-Vazirani\nimport math\nfrom collections import "
        "Counter\nfrom qiskit import transpile\n\ndef top(counts):\n    return "
        "Counter(counts).most_common(1)[0][0]\n\n"
        + function("return top(aer_sim.run(transpile(circuit, aer_sim)).result().get_counts(circuit))")
        + "\nif __name__ == '__main__':\n    raise SystemExit",
    ),
    "print": (None, after_a_run("print(counts, circuit)\nprint('{\"value\": 1}')\nreturn outcome")),
    "memory": (None, function("return aer_sim.run(circuit, shots=3, memory=True).result().get_memory()[0]")),
    "other names": (None, function("return list(sim.run([qc]).result().get_counts(0))[0]", "qc, sim")),
    "measure_all": (
        UNMEASURED,
        function("circuit.measure_all()\nreturn list(aer_sim.run(circuit).result().get_counts())[0][1:]"),
    ),
    "measure_all again": (
        None,
        function(
            "circuit.measure_all()\nreturn list(aer_sim.run(circuit).result().get_counts())[0].split()[1]"
        ),
    ),
    "remeasured": (
        None,
        function(
            "bare = circuit.remove_final_measurements(inplace=False)\n"
            "own = QuantumCircuit(4, 3).compose(bare)\nown.measure([2, 1, 0], [0, 1, 2])\n"
            "return list(aer_sim.run(own.decompose()).result().get_counts())[0][::-1]"
        ),
    ),
    "assign_parameters": (
        f"input float a; input float spare; {START} {CALL} ry(a) q[0:2]; c = measure q[0:2];",
        function(
            "bound = circuit.assign_parameters({circuit.parameters[0]: -np.pi / 2})\n"
            "return aer_sim.run(transpile(bound, aer_sim)).result().get_counts().most_frequent()"
        ),
    ),
    "parameter_binds": (
        f"input float a; {START} {CALL} ry(a) q[0:2]; c = measure q[0:2];",
        function(
            "binds = [{circuit.parameters[0]: [0, -np.pi / 2]}]\n"
            "return aer_sim.run(circuit, parameter_binds=binds).result().get_counts(1).most_frequent()"
        ),
    ),
    "its own Aer": (
        None,
        "from qiskit_aer import Aer, AerSimulator\n"
        + function(
            "AerSimulator(method='statevector').run(circuit)\nreturn "
            "np.str_(Aer.get_backend('qasm_simulator').run(circuit).result().get_counts().most_frequent())"
        ),
    ),
    "primitives": (
        None,
        "from qiskit_aer.primitives import SamplerV2\n"
        "from qiskit.transpiler import generate_preset_pass_manager\n"
        + function(
            "compiled = generate_preset_pass_manager(1, aer_sim).run(circuit)\n"
            "return SamplerV2().run([compiled], shots=1).result()[0].data.c.get_bitstrings()[0]"
        ),
    ),
    "a dataclass": (
        None,
        "from __future__ import annotations\nfrom dataclasses import dataclass\n"
        "@dataclass\nclass Found:\n    bits: str\n" + after_a_run("return Found(outcome).bits"),
    ),
    "idle imports": (
        None,
        "import matplotlib.pyplot as plt\nimport sympy\n"
        "from qiskit.visualization import plot_histogram\n" + after_a_run("return outcome"),
    ),
}


@pytest.mark.parametrize("name", QASM)
def test_right_qasm_passes(score, name):
    item_id, qasm, strict = QASM[name]
    scores = score(item_id, qasm)
    assert scores.passed, scores.message
    assert strict is None or scores.strict == strict


@pytest.mark.parametrize("name", PYTHON)
def test_right_python_passes(score, name):
    scores = score(BV, *PYTHON[name])
    assert scores.semantic == 1, scores.message


def test_vqe_may_use_aer_and_the_primitives(score):
    qasm = "input float a; input float b; qubit[2] q; ry(a) q[0]; cx q[0], q[1]; ry(b) q[1];"
    body = """
        from qiskit.primitives import StatevectorEstimator
        from scipy.optimize import minimize
        aer_sim.run(transpile(circuit.assign_parameters([1, 2]).measure_all(False), aer_sim)).result()
        cost = lambda x: float(StatevectorEstimator().run([(circuit, hamiltonian, x)]).result()[0].data.evs)
        return minimize(cost, [1, 1])
    """
    scores = score("design/vqe/n2/heisenberg", qasm, function(body, "circuit, hamiltonian, aer_sim, steps=3"))
    assert scores.passed, scores.message


def test_a_swap_test_may_be_an_inversion_test(score):
    qasm = "qubit[2] q; bit[2] c; Psi q[0], q[1]; inv @ Phi q[0], q[1]; c = measure q;"
    assert score(
        "design/swap_test/n2", qasm, after_a_run("return counts.get('00', 0) / 4e4", shots=40_000)
    ).passed


@pytest.mark.parametrize(
    "form",
    [
        "```qasm\n{qasm}```\n```python\n{python}```",
        "```OpenQASM\n{qasm}```\nThen:\n```Python\n{python}```\n",
        "```openqasm3\n{qasm}```\n\n```py\n{python}```",
        "``` QASM3\n{qasm}```\n```python3\n{python}",
        "Use a ```qasm block, as here.\n```\n{qasm}```\n```\n{python}```",
        "```\n{python}```\n```text\n{qasm}```",
        "~~~qasm\n{qasm}~~~\n````python\n{python}````",
        "Sure.\n{qasm}\n{python}",
        "<think>\n```qasm\nOPENQASM 3; qubit q;\n</think>```qasm\n{qasm}```\n```python\n{python}```",
        "```qasm\nqubit "
        "q;\n```\nNo:\n```qasm\n{qasm}```\n```python\n{python}```\nUse:\n```python\nprint(x)\n```",
        "```qasm\n{qasm}```\nwhere oracle.inc is\n```qasm\ngate Oracle a {{ }}\n```\n```python\n{python}```",
    ],
)
def test_fences(verifier, form):
    item = load_item("design/ghz/n2")
    text = form.format(qasm=item.qasm, python=item.python)
    indented = "".join(f"   {line}" for line in text.splitlines(True)) if "```" in text else text
    for version in (text, text.replace("\n", "\r\n"), indented):
        assert verifier.verify(item, version).passed


def test_ratios_count_gates_shots_and_queries(score):
    item = load_item("design/phase_estimation/n2")
    qasm = item.qasm + "pow(6) @ CU_0 q[0], q[2];"  # after 10 gates and 4 queries, Psi among them
    scores = score(item.id, qasm, item.python.replace("shots=32", "shots=128"))
    assert (scores.gate_ratio, scores.shot_ratio, scores.query_ratio) == (16 / 10, 4, 4 * 10 / 4)
    assert scores.time_ratio > 0


def test_scores_of_a_sampling_answer_repeat(score):
    first, again = (score("design/grover/n3", python=after_a_run("return outcome")) for _ in range(2))
    assert 0.85 < first.semantic == again.semantic < 1
