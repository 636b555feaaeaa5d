"""The hard tier. Each reference is judged by Qiskit, against a goal that is read back from the prompt."""

import itertools
import re
from random import Random

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import Clifford, Pauli, Statevector
from qiskit.synthesis import synth_circuit_from_stabilizers

from qarena import qasm
from qarena.config.qcb import matching_tasks
from qarena.qcb.catalogue import item_ids, load_item
from qarena.qcb.controls import broken_answer, empty_answer

FAMILIES = [task.removeprefix("hard/") for task in matching_tasks(["hard"])]
LEVELS = [1, 2, 3, *(pytest.param(level, marks=pytest.mark.slow) for level in (4, 5))]


def drawn(family, level, index=0, seed=5):
    return load_item(f"hard/{family}/n{level}/{index}", seed=seed)


def number_before(words, text):
    return int(re.search(rf"(\d+) {words}", text)[1])


def classically(circuit, inputs):
    """The outputs of a circuit of X gates with controls, where no qubit past the 63rd may be left as 1."""
    bits = int(inputs.max()).bit_length()
    wires = np.zeros((circuit.num_qubits, len(inputs)), dtype=bool)
    wires[:bits] = [inputs >> place & 1 for place in range(bits)]
    for instruction in circuit.data:
        assert instruction.name in ("x", "cx", "ccx")
        *controls, target = (circuit.find_bit(qubit).index for qubit in instruction.qubits)
        wires[target] ^= wires[controls].all(axis=0)
    assert not wires[63:].any()
    return sum(wire.astype(int) << place for place, wire in enumerate(wires[:63]))


def some_inputs(bits):
    """All of them, if they are few."""
    return np.arange(1 << bits) if bits <= 16 else np.random.default_rng(0).integers(1 << bits, size=1 << 16)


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
    return lambda x: np.isin(x, satisfying(prompt))


def satisfying(prompt):
    """By splitting on a variable of the shortest clause."""

    def search(clauses, free, x):
        if not clauses and not free:
            return [x]
        shortest = min(clauses, key=len, default=dict.fromkeys(free))
        found = []
        for k in list(shortest)[:1]:
            for bit in (0, 1):
                left = [{j: c[j] for j in c if j != k} for c in clauses if c.get(k) != bit]
                found += search(left, free - {k}, x | bit << k)
        return found

    lines = re.findall(r"(?m)^!?x\d+ \|.*", prompt)
    clauses = [{int(k): int(not negated) for negated, k in re.findall(r"(!?)x(\d+)", line)} for line in lines]
    return search(clauses, set(range(int(re.search(r"y is on qubit (\d+)", prompt)[1]))), 0) if lines else []


def judge_oracle(prompt, circuit):
    bits = int(re.search(r"y is on qubit (\d+)", prompt)[1])
    near = [x ^ 1 << place for x in satisfying(prompt) for place in range(bits + 1)]
    inputs = np.append(some_inputs(bits + 1), np.array(near, dtype=int))
    marked = predicate(prompt)(inputs % (1 << bits))
    assert marked.any()
    assert np.array_equal(classically(circuit, inputs), inputs ^ (marked << bits))


def judge_linear_map(prompt, circuit):
    masks = [xor_mask(row) for row in re.findall(r"(?m)^qubit \d+: (.*)", prompt)]
    inputs = some_inputs(len(masks))
    wanted = sum((np.bitwise_count(inputs & mask) % 2).astype(int) << k for k, mask in enumerate(masks))
    assert np.array_equal(classically(circuit, inputs), wanted)


def judge_phase_polynomial(prompt, circuit):
    inputs = some_inputs(circuit.num_qubits)
    values, eighths = inputs, 0
    for instruction in circuit.data:
        first, *second = (circuit.find_bit(qubit).index for qubit in instruction.qubits)
        if second:
            values = values ^ (values >> first & 1) << second[0]
        else:
            eighths = eighths + round(np.angle(instruction.matrix[1, 1]) * 4 / np.pi) * (values >> first & 1)
    terms = re.findall(r"(?m)^(\d) \((.*)\)$", prompt)
    wanted = sum(int(weight) * (np.bitwise_count(inputs & xor_mask(mask)) % 2) for weight, mask in terms)
    assert np.array_equal(values, inputs)
    assert np.array_equal(eighths % 8, wanted % 8)


def is_on_zeros(got, wanted, free):
    """Whether they differ only by Z gates on the qubits from `free` on, which start as 0."""
    rest = got.dot(wanted)
    return rest.phase == 0 and not rest.x.any() and not rest.z[:free].any()


def judge_code(prompt, circuit):
    qubits, clifford = circuit.num_qubits, Clifford(circuit)
    generators = [pauli(line, qubits) for line in re.findall(r"(?m)^[+-][XYZ].*", prompt)]
    logicals = re.findall(r"logical (\w) of qubit (\d): (.*)", prompt)
    assert len(generators) + len(logicals) // 2 == qubits
    synth_circuit_from_stabilizers([each.to_label() for each in generators], allow_underconstrained=True)
    pairs = [(each, pauli("+", qubits)) for each in generators]
    pairs += [(pauli(text, qubits), pauli(f"+{letter}{qubit}", qubits)) for letter, qubit, text in logicals]
    assert all(is_on_zeros(after.evolve(clifford), before, len(logicals) // 2) for after, before in pairs)


def judge_syndrome(prompt, circuit):
    """Against the textbook's circuit, which measures one generator after another."""
    listed = [(int(ancilla), text) for ancilla, text in re.findall(r"(?m)^ancilla (\d+): (.*)", prompt)]
    textbook, data = QuantumCircuit(circuit.num_qubits), listed[0][0]
    for ancilla, generator in listed:
        textbook.h(ancilla)
        for letter, qubit in re.findall(r"([XYZ])(\d+)", generator):
            getattr(textbook, f"c{letter.lower()}")(ancilla, int(qubit))
        textbook.h(ancilla)
        if generator.startswith("-"):
            textbook.x(ancilla)
    difference = Clifford(circuit.compose(textbook.inverse()))
    kept = [f"+X{qubit}" for qubit in range(data)] + [f"+Z{qubit}" for qubit in range(circuit.num_qubits)]
    for each in (pauli(text, circuit.num_qubits) for text in kept):
        assert is_on_zeros(each.evolve(difference, frame="s"), each, data)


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


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("family", JUDGES)
def test_the_reference_does_what_the_prompt_says_within_its_rules(family, level):
    item = drawn(family, level)
    problem, rules = item.prompt.split("Rules:")
    circuit = qasm.loads(item.qasm)
    if family != "order_finding" or level < 3:  # Qiskit needs minutes for so many controls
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
    assert len(item_ids(["hard"])) == len(FAMILIES) * 500


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("family", FAMILIES)
def test_only_an_items_own_answer_passes(verifier, family, level):
    draws = [(0, 0), (123456, 2**40), (1, 0), (0, 1)][: 2 if level > 3 else None]
    items = [drawn(family, level, index, seed) for index, seed in draws]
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
        ("syndrome", "z q[13];", "wrong_circuit"),
        ("unknown_count", "pow(2) @ Oracle " + ", ".join(f"q[{k}]" for k in range(13)) + ";", "over_budget"),
        ("order_finding", "qubit more;", "over_budget"),
    ],
)
def test_the_rules_bind_where_the_budgets_have_no_slack(verifier, family, extra, failure):
    item = drawn(family, 3)
    extra = extra.replace("PAIR", first_pair(item)) if "PAIR" in extra else extra
    assert verifier.verify(item, item.qasm + extra).failure == failure


def test_plain_grover_overshoots_for_some_number_of_solutions(verifier):
    item = drawn("unknown_count", 1)
    plain = re.sub(r"\b(p|gphase)\([^)]*\)", r"\1(pi)", item.qasm)
    assert "finds one with probability" in verifier.verify(item, plain).message


@pytest.mark.parametrize("family", ["stabilizer_state", "encoder", "syndrome"])
def test_a_changed_clifford_circuit_passes_exactly_if_qiskit_finds_the_same_state(verifier, family):
    item, rng, verdicts = drawn(family, 1), Random(0), set()
    goal, (header, gates) = item.check.goal, item.qasm.split("] q;\n")
    start = np.pad(random_state(1 << goal.free), (0, (1 << goal.width) - (1 << goal.free)))
    wanted = Statevector(start).evolve(qasm.loads(item.qasm))
    for _ in range(40):
        lines = gates.splitlines()
        extra = rng.choice([f"{name} q[{rng.randrange(goal.width)}];" for name in ("z", "sdg", "y", "h")])
        lines.insert(rng.choice([0, rng.randrange(len(lines))]), extra)
        changed = f"{header}] q;\n{' '.join(lines)}"
        verdicts.add(passed := verifier.verify(item, changed).passed)
        assert passed == Statevector(start).evolve(qasm.loads(changed)).equiv(wanted), changed
    assert verdicts == {True, False}


def test_truth_tables_give_the_verdict_where_the_diagrams_grow_too_large(verifier, monkeypatch):
    monkeypatch.setattr("qarena.qcb.simulate.logic.MAX_OPERATIONS", 10)
    item = drawn("colouring", 3)
    assert verifier.verify(item, item.qasm).passed
    assert "qubit 17 is an ancilla" in verifier.verify(item, item.qasm + "cx q[3], q[17];").message
