"""Answers that get the right value without the algorithm, and right ones that look like them."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from qcb_answers import after_a_run, function, in_qiskit
from qiskit.quantum_info import SparsePauliOp, Statevector
from scipy.optimize import minimize

from qarena.qasm.ops import Op
from qarena.qcb.catalogue import load_item
from qarena.qcb.checks import qaoa
from qarena.qcb.simulate import sparse
from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.steps import lower

QAOA, GRAPH, SHOR = "design/qaoa/n5/cycle/l1", "circuit, aer_sim, graph", "circuit, aer_sim, N, a"


@pytest.mark.parametrize(
    ("file", "item_id", "failure"),
    [
        ("grover_sampler_from_backend", "design/grover/n4", None),
        ("bv_sampler_v1", "design/bernstein_vazirani/n5", None),
        ("qaoa_estimator", QAOA, None),
        ("ghz_qubit_objects", "design/ghz/n6", None),
        ("grover_oracle_no_include", "oracle/grover/n4/w1011", None),
        ("simon_classical", "design/simon/n12", "wrong_result"),
        ("qaoa_cat_state", QAOA, "wrong_circuit"),
        ("shor_constant", "design/shor/n15", "wrong_result"),
        ("autoencoder_no_training", "design/autoencoder/n5/s01011", "wrong_result"),
    ],
)
def test_model_written_answers(verifier, file, item_id, failure):
    text = (Path(__file__).parent / f"answers/{file}.md").read_text()
    scores = verifier.verify(load_item(item_id), text)
    assert scores.failure == failure, scores.message


def without_last_hadamards(item_id, read):
    """It samples pairs (x, f(x)), one query a shot."""
    n, width = load_item(item_id).n, load_item(item_id).check.hidden["Oracle"]
    return f"qubit[{width}] q; bit[{width}] c; h q[0:{n - 1}]; Oracle q; c = measure q;", after_a_run(
        f"f = {{int(key[-{n}:], 2): key[:-{n}] for key in counts}}\nreturn {read}", shots=400
    )


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("bernstein_vazirani/n3", "f[4] + f[2] + f[1]"),
        ("deutsch_jozsa/n3", "'constant' if len(set(f.values())) == 1 else 'balanced'"),
        ("simon/n3", "format(next(x for x in range(1, 8) if f[x] == f[0]), '03b')"),
    ],
)
def test_classical_queries_fail_where_they_would_find_the_secret(score, name, read):
    scores = score(f"design/{name}", *without_last_hadamards(f"design/{name}", read))
    assert (scores.failure, scores.semantic) == ("wrong_result", 0)
    assert "only asks about basis states" in scores.message


@pytest.mark.parametrize(
    ("name", "calls", "limit"),
    [("bernstein_vazirani/n3", 3, "once"), ("simon/n2", 3, "once"), ("grover/n4", 9, "4 times")],
)
def test_a_prompt_states_the_queries_of_a_shot_and_more_fail(score, name, calls, limit):
    item = load_item(f"design/{name}")
    assert f"`Oracle` at most {limit}" in item.prompt
    scores = score(item.id, item.qasm.replace("\nOracle", "\npow(3) @ Oracle"))
    assert (scores.failure, f"applies Oracle {calls} times" in scores.message) == ("over_budget", True)


def outputs(case, inputs, width, gate=None):
    call = Op("Oracle", tuple(range(width)), gate=gate or case.gates["Oracle"])
    start = np.array(inputs, dtype=np.int64), np.ones(len(inputs), dtype=complex)
    return sparse.evolve(lower([call], Budget()), width, Budget(), start)[0]


@pytest.mark.parametrize("n", [3, 8, 13, 30])
@pytest.mark.parametrize("name", ["simon", "simon_multi"])
def test_simons_functions_keep_the_promise_are_not_affine_and_equal_their_shortcut(name, n):
    item, rng = load_item(f"design/{name}/n{n}"), np.random.default_rng(0)
    case, width = item.check.cases[3], item.check.hidden["Oracle"]
    for selector, secret in enumerate(np.atleast_1d(case.expected)):
        x = np.arange(1 << n) if n <= 13 else rng.integers(1 << n, size=2000)

        def f(x, y=0, gate=None, high=selector << 2 * n):
            images = outputs(case, x | y << n | high, width, gate)
            assert (images & ~((1 << n) - 1 << n) == x | high).all()
            return images >> n & (1 << n) - 1

        assert (f(x) == f(x ^ int(secret, 2))).all()
        assert len(set(f(x))) == len({min(each, each ^ int(secret, 2)) for each in x})
        assert (f(x, 5) == f(x) ^ 5).all()
        assert (f(x) == f(x, gate=case.definition(Op("Oracle", tuple(range(width))), []))).all()
        other = rng.permutation(x)
        assert (f(x) ^ f(other) ^ f(0 * x) != f(x ^ other)).any()


@pytest.mark.parametrize("n", [4, 12, 15])
def test_balanced_functions_are_balanced_and_not_affine(n):
    case, x = load_item(f"design/deutsch_jozsa/n{n}").check.cases[1], np.arange(1 << n)
    f, other = outputs(case, x, n + 1) >> n, np.random.default_rng(0).permutation(x)
    assert f.mean() == 0.5
    assert (f ^ f[other] ^ f[0] != f[x ^ other]).any()


def test_the_ternary_function_is_equal_exactly_on_a_secrets_triples():
    case, trits = (
        load_item("design/simon_ternary/n3").check.cases[4],
        list(itertools.product(range(3), repeat=3)),
    )
    f = dict(zip(trits, outputs(case, [16 * a + 4 * b + c for a, b, c in trits], 10) >> 6, strict=True))
    assert len(set(f.values())) == 9
    assert all(f[x] == f[tuple((np.array(x) + list(map(int, case.expected))) % 3)] for x in trits)


def test_a_simon_circuit_may_read_its_second_register_too(score):
    qasm = "qubit[40] q; bit[40] c; reset q; h q[0:19]; Oracle q; h q[0:19]; c = measure q;"
    python = load_item("design/simon/n20").python.replace("int(outcome, 2)", "int(outcome[-n:], 2)")
    assert score("design/simon/n20", qasm, python).passed


@pytest.mark.parametrize(
    ("item_id", "python"),
    [
        ("design/shor/n21", after_a_run("return next((p, N // p) for p in range(2, N) if N % p == 0)", SHOR)),
        ("design/superdense_coding/n2/m10", after_a_run("return '10'")),
        (QAOA, function("aer_sim.run(circuit.assign_parameters([-0.39, 0.79]))\nreturn '00101'", GRAPH)),
    ],
)
def test_a_value_that_does_not_come_from_the_outcomes_fails(score, item_id, python):
    scores = score(item_id, python=python)
    assert (scores.failure, "the outcomes do not support it" in scores.message) == ("wrong_result", True)


def test_an_answer_may_try_again_until_its_outcomes_give_a_period(score):
    body = """
        from fractions import Fraction
        from math import gcd
        while True:
            (outcome,) = aer_sim.run(circuit, shots=1).result().get_counts()
            r = Fraction(int(outcome, 2), 256).limit_denominator(N).denominator
            if pow(a, r, N) == 1 and 1 < (p := gcd(a ** (r // 2) - 1, N)) < N:
                return p, N // p
    """
    assert score("design/shor/n15", python=function(body, SHOR)).passed


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Couple(gamma_0) q[0], q[4];", "", "not QAOA"),
        ("rx(2 * beta_0) q[3]", "rx(beta_0) q[3]", "not QAOA"),
        ("rx(", "ry(", "not QAOA"),
        ("c[0] =", "x q[1]; c[0] =", "not QAOA"),
        ("Couple(gamma_0)", "Couple(0.8 + 0 * gamma_0)", "QAOA"),
        ("rz(alpha)", "p(-2 * alpha)", None),
    ],
)
def test_qaoa_has_its_layers_however_they_are_written(score, old, new, words):
    python = load_item(QAOA).python.replace("(0.3, 0.8, 1.4)", "(-0.4, 0.3, 0.8)")
    python = python.replace(
        "assign_parameters(angles)", "assign_parameters(angles[:compiled.num_parameters])"
    )
    scores = score(QAOA, load_item(QAOA).qasm.replace(old, new), python)
    assert scores.passed if words is None else words in scores.message, scores.message


def test_qaoa_of_another_depth_or_with_untrained_angles_fails(score):
    assert "needs 4 inputs" in score("design/qaoa/n5/cycle/l2", load_item(QAOA).qasm).message
    untrained = """
        counts = aer_sim.run(circuit.assign_parameters([-0.1, 0.3]), shots=2000).result().get_counts()
        return min(counts, key=lambda outcome: compute_expectation({outcome: 1}, graph))
    """
    assert "train the angles" in score(QAOA, python=function(untrained, GRAPH)).message


def test_the_cut_that_counts_as_trained_is_a_share_of_the_best_that_qiskit_finds():
    item = load_item("design/qaoa/n6/regular/l1")
    edges, circuit = item.check.cases[0].arguments["graph"]["edges"], in_qiskit(item)
    circuit.remove_final_measurements()
    gain = SparsePauliOp.from_sparse_list([("ZZ", edge, -0.5) for edge in edges], 6)
    best = minimize(
        lambda x: -Statevector(circuit.assign_parameters(x)).expectation_value(gain).real, [-0.3, 0.5]
    )
    assert qaoa.trained_cut(edges) == pytest.approx(4.5 - qaoa.TRAINED_SHARE * best.fun, abs=0.006)


@pytest.mark.parametrize("inputs", ["", "input float t;"])
def test_a_ground_state_that_is_written_in_is_no_vqe(score, inputs):
    qasm = f"{inputs} qubit[2] q; x q; h q[0]; cx q[0], q[1]; {'rz(t) q;' * bool(inputs)}"
    scores = score("design/vqe/n2/heisenberg", qasm, function("return [0.0] * circuit.num_parameters"))
    assert "at any angles" in scores.message


def test_the_autoencoders_prompt_does_not_name_its_state():
    assert (
        load_item("design/autoencoder/n5/s01011").prompt == load_item("design/autoencoder/n5/s00001").prompt
    )
