"""The hard tier. Each reference is judged by Qiskit, against a goal that is read back from the prompt."""

import itertools
import re
from random import Random

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import Clifford, Pauli, StabilizerState, Statevector

from qarena import qasm
from qarena.qcb.catalogue import item_ids, load_item, select
from qarena.qcb.controls import broken_answer, empty_answer

FAMILIES = [algorithm.name for algorithm in select(["hard"])]
LEVELS = [1, 2, 3]


def drawn(family, level, index=0, seed=5):
    return load_item(f"hard/{family}/n{level}/{index}", seed=seed)


def number_before(words, text):
    return int(re.search(rf"(\d+) {words}", text)[1])


def classically(circuit, bits):
    """Every setting of the first `bits` qubits through a circuit of X gates with controls."""
    values = np.arange(1 << bits)
    for instruction in circuit.data:
        assert instruction.name in ("x", "cx", "ccx")
        *controls, target = (circuit.find_bit(qubit).index for qubit in instruction.qubits)
        mask = sum(1 << control for control in controls)
        values = values ^ ((values & mask == mask) << target)
    return values


def xor_mask(text):
    return sum(1 << int(place) for place in re.findall(r"x(\d+)", text))


def pauli(text, qubits):
    letters = {int(qubit): letter for letter, qubit in re.findall(r"([XYZ])(\d+)", text)}
    return Pauli(text[0] + "".join(letters.get(qubit, "I") for qubit in reversed(range(qubits))))


def random_state(size):
    amplitudes = np.random.default_rng(1).normal(size=(size, 2)) @ [1, 1j]
    return amplitudes / np.linalg.norm(amplitudes)


def predicate(prompt):
    if found := re.search(r"\((\d+) x\^2 \+ (\d+) x \+ (\d+)\) mod (\d+) < (\d+)", prompt):
        a, b, c, modulus, bound = map(int, found.groups())
        return lambda x: (a * x * x + b * x + c) % modulus < bound
    if edges := [(int(a), int(b)) for a, b in re.findall(r"(\d+)-(\d+)", prompt)]:
        return lambda x: np.all([x >> 2 * a & 3 != x >> 2 * b & 3 for a, b in edges], axis=0)
    clauses = [
        re.findall(r"(!?)x(\d+)", line) for line in prompt.splitlines() if re.match(r"!?x\d+ \|", line)
    ]
    return lambda x: np.all(
        [np.any([x >> int(k) & 1 != len(negated) for negated, k in clause], axis=0) for clause in clauses],
        axis=0,
    )


def judge_oracle(prompt, circuit):
    bits = int(re.search(r"y is on qubit (\d+)", prompt)[1])
    inputs = np.arange(2 << bits)
    marked = predicate(prompt)(inputs % (1 << bits))
    assert marked.any()
    assert np.array_equal(classically(circuit, bits + 1), inputs ^ (marked << bits))


def judge_linear_map(prompt, circuit):
    masks = [xor_mask(row) for row in re.findall(r"(?m)^qubit \d+: (.*)", prompt)]
    inputs = np.arange(1 << len(masks))
    wanted = sum((np.bitwise_count(inputs & mask) % 2).astype(int) << k for k, mask in enumerate(masks))
    assert np.array_equal(classically(circuit, len(masks)), wanted)


def judge_phase_polynomial(prompt, circuit):
    inputs, state = np.arange(1 << circuit.num_qubits), random_state(1 << circuit.num_qubits)
    terms = re.findall(r"(?m)^(\d) \((.*)\)$", prompt)
    eighths = sum(int(weight) * (np.bitwise_count(inputs & xor_mask(mask)) % 2) for weight, mask in terms)
    assert Statevector(state).evolve(circuit).equiv(state * np.exp(0.25j * np.pi * eighths))


def judge_code(prompt, circuit):
    qubits, clifford = circuit.num_qubits, Clifford(circuit)
    generators = [pauli(line, qubits) for line in re.findall(r"(?m)^[+-][XYZ].*", prompt)]
    logicals = re.findall(r"logical (\w) of qubit (\d): (.*)", prompt)
    assert len(generators) + len(logicals) // 2 == qubits
    StabilizerState.from_stabilizer_list(
        [each.to_label() for each in generators], allow_underconstrained=True
    )
    state = np.zeros(1 << qubits, dtype=complex)
    state[: 1 << len(logicals) // 2] = random_state(1 << len(logicals) // 2)
    encoded = Statevector(state).evolve(clifford.to_circuit())
    assert all(encoded.expectation_value(each) == pytest.approx(1) for each in generators)
    for letter, qubit, logical in logicals:
        before = Statevector(state).evolve(pauli(f"+{letter}{qubit}", qubits)).evolve(clifford.to_circuit())
        assert before == encoded.evolve(pauli(logical, qubits))


def judge_syndrome(prompt, circuit):
    listed = re.findall(r"(?m)^ancilla (\d+): (.*)", prompt)
    state = np.zeros(1 << circuit.num_qubits, dtype=complex)
    state[: 1 << int(listed[0][0])] = random_state(1 << int(listed[0][0]))
    wanted = Statevector(state)
    for ancilla, generator in listed:
        turned = wanted.evolve(pauli(generator, circuit.num_qubits).to_instruction())
        wanted = (wanted + turned) / 2 + ((wanted - turned) / 2).evolve(Pauli("X"), [int(ancilla)])
    assert Statevector(state).evolve(circuit).equiv(wanted)


def judge_order_finding(prompt, circuit):
    base, modulus = map(int, re.search(r"order of (\d+) modulo (\d+)", prompt).groups())
    counting, work = (
        [int(q) for q in text.split(", ")] for text in re.findall(r"the qubits ([\d, ]*\d)", prompt)
    )

    def placed(value, qubits):
        return sum((value >> place & 1) << qubit for place, qubit in enumerate(qubits))

    size = 1 << len(counting)
    state, wanted = np.zeros((2, 1 << circuit.num_qubits), dtype=complex)
    for y, amplitude in enumerate(random_state(modulus)):
        state[placed(y, work)] = amplitude
        for j, k in itertools.product(range(size), repeat=2):
            place = placed(k, counting) + placed(base**j * y % modulus, work)
            wanted[place] += amplitude * np.exp(-2j * np.pi * j * k / size) / size
    assert Statevector(state).evolve(circuit).equiv(wanted)


JUDGES = {
    **dict.fromkeys(["sat", "colouring", "arithmetic", "debugging"], judge_oracle),
    **dict.fromkeys(["stabilizer_state", "encoder"], judge_code),
    "linear_map": judge_linear_map,
    "phase_polynomial": judge_phase_polynomial,
    "syndrome": judge_syndrome,
    "order_finding": judge_order_finding,
}


@pytest.mark.parametrize(
    ("family", "level"), [pair for pair in itertools.product(JUDGES, LEVELS) if pair != ("order_finding", 3)]
)
def test_the_reference_does_what_the_prompt_says_within_its_rules(family, level):
    item = drawn(family, level)
    problem, rules = item.prompt.split("Rules:")
    circuit = qasm.loads(item.qasm)
    JUDGES[family](problem, circuit)
    sizes = {
        "qubits": circuit.num_qubits,
        "Toffoli": circuit.count_ops().get("ccx", 0),
        "CX": circuit.count_ops().get("cx", 0),
        "layers": circuit.depth(lambda instruction: len(instruction.qubits) == 2),
    }
    assert all(size <= number_before(name, rules) for name, size in sizes.items() if f" {name}" in rules)
    if coupled := {frozenset(map(int, pair)) for pair in re.findall(r"(\d+)-(\d+)", rules)}:
        pairs = [[circuit.find_bit(qubit).index for qubit in each.qubits] for each in circuit.data]
        assert {frozenset(pair) for pair in pairs if len(pair) == 2} <= coupled


@pytest.mark.parametrize("level", [1, 2])
def test_the_search_finds_a_solution_for_oracles_that_the_verifier_never_tries(level):
    item = drawn("unknown_count", level)
    bits = number_before("qubits, and flips", item.prompt) - 1
    equations = [
        (xor_mask(mask), int(value)) for mask, value in re.findall(r"(?m)^(x.*) = (\d)$", item.prompt)
    ]
    inside = [x for x in range(1 << bits) if all((x & m).bit_count() % 2 == value for m, value in equations)]
    fewest, probability = map(float, re.findall(r"at least (\d(?:\.\d+)?)", item.prompt))
    circuit = qasm.parse(item.qasm, includes={"oracle.inc": item.include}).to_qiskit()
    parts = [QuantumCircuit(bits + 1)]
    for instruction in circuit.data:
        if instruction.name == "Oracle":
            parts.append(QuantumCircuit(bits + 1))
        else:
            parts[-1].append(instruction.operation, [circuit.find_bit(q).index for q in instruction.qubits])
    assert len(parts) - 1 <= number_before("calls", item.prompt)
    for count in (int(fewest), len(inside) // 3 + 1):
        solutions = Random(count).sample(inside, count)
        state = Statevector(parts[0])
        for part in parts[1:]:
            halves = state.data.reshape(2, -1).copy()
            halves[:, solutions] = halves[::-1, solutions]
            state = Statevector(halves.ravel()).evolve(part)
        assert state.probabilities(range(bits))[solutions].sum() >= probability


def test_there_are_at_least_eight_families():
    assert len(FAMILIES) >= 8
    assert len(item_ids(["hard"])) == len(FAMILIES) * 300


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("family", FAMILIES)
def test_only_an_items_own_answer_passes(verifier, family, level):
    items = [drawn(family, level, index, seed) for index, seed in [(0, 0), (1, 0), (0, 1), (123456, 2**40)]]
    assert len({item.prompt for item in items}) == len({item.target for item in items}) == len(items)
    assert drawn(family, level, 0, 0).prompt == items[0].prompt
    for item, other in zip(items, [*items[1:], items[0]], strict=True):
        assert verifier.verify(item, item.reference).passed
        assert verifier.verify(item, empty_answer(item)).passed is False
        assert verifier.verify(item, other.reference).passed is False
    assert verifier.verify(items[0], broken_answer(items[0])).failure == "wrong_circuit"


def test_the_program_with_its_bugs_fails_and_so_does_a_rewrite(verifier):
    item = drawn("debugging", 2)
    assert verifier.verify(item, item.prompt.split("~~~")[1]).failure == "wrong_circuit"
    assert verifier.verify(item, item.qasm + "x q[0]; x q[0];").failure == "over_budget"
    respelt = re.sub(r"ccx (q\[\d+\]), (q\[\d+\])", r"ctrl(2) @ x \2, \1", item.qasm)
    assert respelt != item.qasm
    assert verifier.verify(item, respelt).passed


def first_pair(item):
    return "q[{}], q[{}]".format(*item.check.rules.coupling[0])


@pytest.mark.parametrize(
    ("family", "extra", "failure"),
    [
        ("colouring", "ccx q[0], q[1], q[2]; ccx q[0], q[1], q[2];", "over_budget"),
        ("colouring", "pow(2) @ ccx q[0], q[1], q[2];", "over_budget"),
        ("colouring", "gate two a, b, c { ccx a, b, c; ccx a, b, c; } two q[0], q[1], q[2];", "over_budget"),
        ("colouring", "negctrl @ cx q[0], q[1], q[2]; negctrl @ cx q[0], q[1], q[2];", "over_budget"),
        ("colouring", "qubit more;", "over_budget"),
        ("colouring", "pow(2) @ ctrl(3) @ x q[0], q[1], q[2], q[3];", "forbidden_gate"),
        ("colouring", "h q[0]; h q[0];", "forbidden_gate"),
        ("colouring", "reset q[24];", "forbidden_gate"),
        ("colouring", "cx q[0], q[1]; barrier q; cx q[0], q[1]; gphase(1);", None),
        ("linear_map", "cx PAIR; cx PAIR;", "over_budget"),
        ("linear_map", "swap PAIR; swap PAIR;", "forbidden_gate"),
        ("linear_map", "for int k in [1:9] { cx q[0], q[k]; cx q[0], q[k]; }", "forbidden_gate"),
        ("phase_polynomial", "pow(0.5) @ cx PAIR; pow(-0.5) @ cx PAIR;", "forbidden_gate"),
        ("phase_polynomial", "t q[0]; inv @ t q[0];", None),
        ("phase_polynomial", "t q[0];", "wrong_circuit"),
        ("stabilizer_state", "pow(6) @ cz PAIR;", "over_budget"),
        ("encoder", "cx q[0], q[1]; cx q[0], q[1];", "over_budget"),
        ("syndrome", "z q[15];", "wrong_circuit"),
        ("unknown_count", "pow(2) @ Oracle " + ", ".join(f"q[{k}]" for k in range(13)) + ";", "over_budget"),
        ("order_finding", "qubit more;", "over_budget"),
    ],
)
def test_the_rules_bind_at_the_top_level(verifier, family, extra, failure):
    item = drawn(family, 3)
    extra = extra.replace("PAIR", first_pair(item)) if "PAIR" in extra else extra
    assert verifier.verify(item, item.qasm + extra).failure == failure


def test_plain_grover_overshoots_for_some_number_of_solutions(verifier):
    item = drawn("unknown_count", 1)
    plain = re.sub(r"\b(p|gphase)\([^)]*\)", r"\1(pi)", item.qasm)
    assert "finds one with probability" in verifier.verify(item, plain).message
