"""The fewest CX on the large molecules, judged by Qiskit and PySCF."""

import pandas as pd
import pytest
from judges import pure_state, size_of
from pipeline import ROOT
from pyscf import gto, mcscf, scf
from qiskit import qasm3

from qarena.config.families import UNLISTED
from qarena.config.qencode import QENCODE
from qarena.tasks.files.encodings import stated_encoding
from qarena.tasks.loading import make_task

PUBLISHED = ROOT / "results/published"
SEARCHES = pd.read_csv(PUBLISHED / "growth.csv")
ENCODED = pd.read_csv(PUBLISHED / "fitted.csv").query("success").sort_values("cx", kind="stable")


def full_ci(geometry, spin, qubits):
    """In the highest orbitals that the qubits hold; any below them are frozen."""
    molecule = gto.M(atom=geometry, spin=spin, basis="sto-3g", verbose=0)
    electrons = molecule.nelectron - (2 * molecule.nao - qubits)
    return mcscf.CASCI(scf.RHF(molecule).run(conv_tol=1e-12), qubits // 2, electrons).kernel()[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", SEARCHES["task"].unique())
def test_each_published_circuit_is_chemically_accurate_and_as_short_as_stated(name):
    task = make_task(**UNLISTED[name], symmetry=True, version=1) if name in UNLISTED else make_task(name)
    circuit = qasm3.load(PUBLISHED / f"fewest-cx/{name}.qasm")
    row = SEARCHES.query("task == @name and success").sort_values(["cx", "gates"]).iloc[0].to_dict()
    energy = pure_state(circuit).expectation_value(task.operator).real
    error = energy - full_ci(task.settings.geometry, task.settings.spin or 0, circuit.num_qubits)
    assert 0 < error < 1.6e-3
    assert error == pytest.approx(row["error"], abs=1e-6)
    assert size_of(circuit).items() <= row.items()


def shortest_encoded(query):
    """The row and the file's text of each kind of search, for the seed with the fewest CX."""
    key = ["task", "study", "encoding", "coupling", "method"]
    rows = ENCODED.query(query).drop_duplicates(key).to_dict("records")
    return [(row, (PUBLISHED / f"fitted/{'-'.join(map(row.get, key))}.qasm").read_text()) for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("name", ENCODED.query("study == 'records'")["task"].unique())
def test_each_fitted_circuit_is_chemically_accurate_once_decoded_to_jordan_wigner(name):
    options = UNLISTED.get(name, {"task": name})
    plain = make_task(**options)
    exact = full_ci(plain.settings.geometry, plain.settings.spin or 0, plain.qubits)
    found = shortest_encoded(f"task == '{name}' and encoding == 'fitted' and method == 'grow'")
    assert {row["coupling"] for row, _ in found} == {"all", "line"}
    for row, text in found:
        circuit, task = (
            qasm3.loads(text),
            make_task(**options, mapping="fitted", encoding=stated_encoding(text)),
        )
        decoded = task.problem.hamiltonian.own_encoding.decoded(circuit)
        error = pure_state(decoded).expectation_value(plain.operator).real - exact
        assert 0 < error < 1.6e-3
        assert error == pytest.approx(row["error"], abs=1e-6)
        assert size_of(circuit).items() <= row.items()
        pairs = [
            [circuit.find_bit(q).index for q in gate.qubits] for gate in circuit if len(gate.qubits) == 2
        ]
        assert row["coupling"] == "all" or all(abs(a - b) == 1 for a, b in pairs)


# The orbitals of the other two take minutes.
@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in QENCODE if name not in ("qencode-benzene", "qencode-h10")])
def test_each_tapered_circuit_is_as_accurate_as_qencodes_by_its_own_exact_energy_and_no_longer(name):
    ((row, text),) = shortest_encoded(f"task == '{name}' and encoding == 'parity-tapered'")
    circuit, entry = qasm3.loads(text), QENCODE[name]
    error = pure_state(circuit).expectation_value(make_task(name).operator).real - entry.exact_energy
    assert error == pytest.approx(row["error"], abs=1e-6)
    assert 1e3 * row["error"] <= max(entry.error, 0.01)
    assert circuit.num_nonlocal_gates() == row["cx"] <= entry.two_qubit_gates
