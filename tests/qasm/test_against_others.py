"""The reader, judged by Qiskit and by the reference parser."""

import random
import re

import numpy as np
import openqasm3
import pytest
from qasm_programs import HEADER, program
from qiskit import QuantumCircuit, qasm2, qasm3, transpile
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator
from qiskit_aer import AerSimulator

from qarena import qasm
from qarena.qasm import gates
from qarena.qasm.names import STANDARD

RICH = (
    HEADER
    + """
const int n = 3;
input float[64] theta;
qubit[n] q; bit[n] c; qubit a;
array[int[8], 2] places = {0, 2};
gate g(t0) u, v { ctrl @ rx(t0 / 2) u, v; gphase(pi); }
def f(qubit[2] w, int k) -> bit { pow(k) @ g(0.5) w[0], w[1]; return measure w[0]; }
for int i in [0:n - 1] { if (i % 2 == 0) h q[i]; else { rz(2 ** i * theta) q[i]; continue; } }
int j = 0;
while (j < 2) { cx q[places[j]], a; j += 1; }
let pair = q[0:1];
c[0] = f(pair, 2);
if (c[0] == 1 && !c[1]) { reset a; }
barrier q;
measure q -> c;
"""
)


def read_2(text):
    return qasm2.loads(text, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)


def assert_same_unitary(text, expected):
    parsed = qasm.parse(text)
    np.testing.assert_allclose(Operator(parsed.to_qiskit()).data, Operator(expected).data, atol=1e-8)
    np.testing.assert_allclose(
        gates.unitary(parsed.ops, parsed.num_qubits), Operator(expected).data, atol=1e-8
    )
    return parsed


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize(("version", "read"), [(3, qasm3.loads), (2, read_2)])
def test_generated_programs_have_qiskits_unitary(seed, version, read):
    text = program(seed, version)
    assert assert_same_unitary(text, read(text)).strict


@pytest.mark.parametrize("seed", range(10))
def test_reads_what_qiskit_exports(seed):
    circuit = random_circuit(4, 4, max_operands=3, seed=seed)
    assert Operator(qasm.loads(qasm3.dumps(circuit))).equiv(Operator(circuit))
    assert Operator(qasm.loads(qasm2.dumps(circuit))).equiv(Operator(circuit))


@pytest.mark.parametrize("name", [name for name in STANDARD if name != "gphase"])
def test_each_built_in_gate_and_its_base_form(name):
    num_params, width = STANDARD[name]
    params = ", ".join(["0.3", "1.1", "-0.7", "2.0"][:num_params])
    operands = ", ".join(f"q[{k}]" for k in range(width))
    text = f'OPENQASM 2.0; include "qelib1.inc"; qreg q[{width}]; {name}({params}) {operands};'
    (op,) = assert_same_unitary(text, read_2(text)).ops
    np.testing.assert_allclose(gates.unitary([gates.base_form(op)], width), gates.matrix(op), atol=1e-12)


def test_measurement_reset_and_conditions_run_as_in_qiskit():
    text = HEADER + (
        "qubit[3] q; bit[2] c; bit[2] d; h q[0]; h q[1]; c = measure q[0:1]; reset q[0];"
        "if (c == 2) { x q[0]; } else { x q[2]; if (c[0]) x q[2]; } if (!c[1]) x q[0];"
        "d[0] = measure q[0]; d[1] = measure q[2];"
    )
    simulator = AerSimulator(seed_simulator=0)
    ours, theirs = (
        simulator.run(read(text), shots=200).result().get_counts() for read in (qasm.loads, qasm3.loads)
    )
    assert set(ours) == set(theirs) == {"11 00", "01 01", "01 10", "00 11"}


def test_inputs_bind_alike_before_and_after_conversion():
    text = HEADER + (
        "input float[64] b; input angle a; gate g(t0) u { ry(t0 / 2) u; rz(sqrt(t0)) u; gphase(t0); }"
        "qubit[2] q; g(2 * a) q[0]; ctrl @ inv @ g(b) q[0], q[1]; ctrl @ rx(sin(a) - b) q[1], q[0];"
    )
    values = {"a": 0.3, "b": 1.2}
    parsed = qasm.parse(text)
    assert parsed.inputs == ("b", "a")
    circuit = parsed.to_qiskit()
    expected = gates.unitary(parsed.bind({"a": 0.3}).bind({"b": 1.2}).ops, 2)
    for unbound in (circuit, transpile(circuit, basis_gates=["u", "cx"], optimization_level=0)):
        assert Operator(unbound.assign_parameters(values)).equiv(expected)


def test_an_opaque_gate_shows_no_definition():
    includes = {"oracle.inc": "gate Oracle a, b { cx a, b; }"}
    text = (
        HEADER
        + 'include "oracle.inc"; gate w a, b { Oracle a, b; } qubit[2] q; w q[0], q[1]; inv @ w q[0], q[1];'
    )
    circuit = qasm.parse(text, includes=includes).to_qiskit(opaque=lambda gate: gate.source is not None)
    assert isinstance(circuit, QuantumCircuit)
    (oracle,) = circuit.data[0].operation.definition.data
    assert (oracle.name, oracle.operation.definition) == ("Oracle", None)


def mutants(text, count, seed):
    """Copies of `text` with a token or two dropped, doubled, swapped or replaced."""
    rng = random.Random(seed)
    tokens = re.findall(r'"[^"]*"|[\w.]+|\s+|->|&&|[*=+]{1,2}|.', text)
    places = [index for index, token in enumerate(tokens) if not token.isspace()]
    odd = [
        "1e999",
        "-1",
        "0",
        "99999999999999999999",
        '"01"',
        "$0",
        "{",
        "++",
        "measure",
        "/*",
        "é",
        "\0",
        "~",
        "0x",
    ]
    for _ in range(count):
        changed = list(tokens)
        for _ in range(rng.choice([1, 1, 2])):
            here, other = rng.choice(places), tokens[rng.choice(places)]
            changed[here] = rng.choice(["", other, other, f"{tokens[here]} {other}", rng.choice(odd)])
        yield "".join(changed)


@pytest.mark.slow
def test_fuzzed_programs_are_read_or_refused_with_a_place():
    refusals = []
    for text in mutants(RICH, 3000, seed=0):
        try:
            qasm.loads(text)
        except qasm.QasmError as error:
            refusals.append((text, error))
    assert 2000 < len(refusals) < 2950
    for text, error in refusals:
        assert 1 <= error.line <= text.count("\n") + 1, text
        assert 1 <= error.column <= len(text.split("\n")[error.line - 1]) + 1, text


@pytest.mark.slow
def test_whatever_we_call_strict_the_reference_parser_accepts():
    checked = 0
    for text in [RICH, *mutants(RICH, 1200, seed=1)]:
        try:
            parsed = qasm.parse(text)
        except qasm.QasmError:
            continue
        if parsed.strict:
            openqasm3.parse(text)
            checked += 1
    assert checked > 20


def test_reads_upstreams_files(shared_data):
    root = shared_data / "qcircuitbench-sample"
    refused = set()
    for path in sorted(root.rglob("*.qasm")):
        size = re.search(r"_n(\d+)", path.name)
        oracles = sorted(path.parent.rglob("oracle.inc"))
        fitting = [file for file in oracles if size and f"n{size[1]}" in file.parts] or oracles[-1:]
        files = [*path.parent.glob("*.inc"), *fitting[:1]]
        try:
            qasm.loads(path.read_bytes().decode(), includes={file.name: file.read_text() for file in files})
        except qasm.QasmError:
            refused.add(path.stem)
    # The first two give a gate of 5 qubits 8 operands; the sample lacks the third's oracle.
    assert refused == {"qae_state00001", "qae_state00110", "shor_21_2_abstract"}
