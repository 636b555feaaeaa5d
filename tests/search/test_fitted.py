"""Fitted encodings and subspaces, against Qiskit's simulation of the Jordan-Wigner circuit and PySCF."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from fci import roots, spin_and_electrons
from pyscf import fci, gto, scf
from pyscf.tools import fcidump
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit.library import real_amplitudes
from qiskit.quantum_info import SparsePauliOp, Statevector, random_pauli_list
from qiskit_nature.second_q.mappers import JordanWignerMapper
from qiskit_nature.second_q.operators import FermionicOp
from searching import qarena as command

import qarena
from qarena.chemistry import large_problems
from qarena.chemistry.encoding import Encoding
from qarena.chemistry.fcidump import read_fcidump
from qarena.errors import InputError
from qarena.runs.comparison import compare
from qarena.simulation.operators import PauliSum
from qarena.simulation.sectors import Subspace
from qarena.tasks.loading import make_task

LIH = "Li 0 0 0; H 0 0 1.6"


def search(task, **options):
    return qarena.search(
        task, **{"mapping": "fitted", "objective": "cx", "steps": 400, "progress": False} | options
    )


def expectation(circuit, operator):
    return Statevector(circuit).expectation_value(operator)


@pytest.mark.parametrize("seed", range(6))
def test_any_encoding_keeps_every_expectation_value(seed):
    rng, modes = np.random.default_rng(seed), 6
    excitations = Subspace(rng.integers(1, 2**modes, 4).tolist()).basis
    exchanges = tuple(pair for pair in itertools.combinations(range(modes), 2) if rng.random() < 0.4)
    outer = Encoding(modes, tuple(excitations), int(rng.integers(2**modes)), int(rng.integers(8)), exchanges)
    inner = Encoding(outer.qubits, tuple(Subspace(rng.integers(1, 2**outer.qubits, 3).tolist()).basis), 1, 1)
    operator = SparsePauliOp(random_pauli_list(modes, 300, seed=seed, phase=False), rng.normal(size=300))
    terms = PauliSum.from_qiskit(operator)
    circuit = real_amplitudes(inner.qubits, reps=2)
    circuit = circuit.assign_parameters(rng.normal(size=circuit.num_parameters))
    circuit.rx(0.7, 0)
    both = outer.then(inner)
    expected = expectation(both.decoded(circuit), operator)
    for encoded in (both.operator(terms), inner.operator(outer.operator(terms))):
        assert expectation(circuit, encoded.to_qiskit()) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("h4", {"coupling": "line"}),
        ("lih12", {"entangler": "cz", "coupling": "ring"}),
        ("H 0 0 0; H 0 0 0.9; H 0 0.8 0.4", {"charge": 1}),
        ("N 0 0 0; H 0 0 1.04", {"spin": 0}),
        ("H 0 0 0; H 0 0 0.9; H 0 0 2.0", {"state": 1}),
        ("h2", {"agent": "anneal"}),
        ("h2", {"agent": "random"}),
        ("heisenberg6", {}),
        (SparsePauliOp(["XXXI", "IZZY", "ZIII", "IIZI", "IZIZ"], [0.4, 0.3, 1, -1, 0.5]), {}),
    ],
    ids=str,
)
def test_a_result_maps_back_to_jordan_wigner(task, options):
    result = search(task, **options)
    plain = make_task(task, **{key: options[key] for key in options.keys() & {"charge", "spin", "state"}})
    assert result.success
    assert result.circuit.num_qubits == result.operator.num_qubits < plain.qubits
    assert result.cost - result.error == pytest.approx(plain.problem.minimum, abs=1e-8)
    assert expectation(result.circuit, result.operator) == pytest.approx(result.cost, abs=1e-8)
    assert expectation(result.to_jordan_wigner(), plain.operator) == pytest.approx(result.cost, abs=1e-8)
    pairs = [
        [result.circuit.find_bit(q).index for q in step.qubits]
        for step in result.circuit
        if len(step.qubits) == 2
    ]
    assert options.get("coupling") != "line" or all(abs(a - b) == 1 for a, b in pairs)


@pytest.mark.parametrize("options", [{"mapping": "fitted"}, {"mapping": "parity", "taper": "full"}])
def test_any_observable_comes_along(options):
    result = search("h4", **options)
    fermions = FermionicOp(
        {"+_0 -_2": 1j, "+_2 +_6 -_1 -_5": 0.5, "+_3 -_3": 2, "+_1": 1}, num_spin_orbitals=8
    )
    paulis = JordanWignerMapper().map(fermions)
    expected = expectation(result.to_jordan_wigner(), paulis)
    assert abs(expected) > 0.1
    for observable in (fermions, paulis):
        assert expectation(result.circuit, result.observable(observable)) == pytest.approx(
            expected, abs=1e-10
        )
    squared, electrons = spin_and_electrons(result.to_jordan_wigner())
    assert (result.metrics["spin_squared"], result.metrics["electrons"]) == pytest.approx(
        (squared, electrons), abs=1e-8
    )
    with pytest.raises(InputError, match="has 3 qubits or modes, and the problem has 8"):
        result.observable(SparsePauliOp("ZZZ"))


def test_fitting_takes_fewer_gates_than_tapering_also_on_a_line():
    for coupling in ("all", "line"):
        fitted, tapered = (
            search("beh2-14", coupling=coupling, **options)
            for options in ({}, {"mapping": "parity", "taper": "full"})
        )
        assert (fitted.success, tapered.success) == (True, True)
        assert fitted.cx < tapered.cx


def test_an_encoding_can_be_given_and_the_baselines_get_it():
    result = search("h4")
    task = make_task("h4", mapping="fitted", encoding=result.encoding, objective="cx")
    assert task.operator.equiv(result.operator)
    assert qarena.search(task, agent="grow", steps=50, progress=False).encoding == result.encoding
    row = compare(task).set_index("method").loc["qubit-adapt + pruning"]
    assert row["success"]
    assert expectation(qasm3.loads(row["qasm"]), result.operator) == pytest.approx(row["cost"], abs=1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_qubits": 3}, "max_qubits needs mapping: fitted"),
        ({"mapping": "fitted", "encoding": {"reference": [9], "excitations": [[0]]}}, "another problem's"),
        (
            {"mapping": "fitted", "encoding": {"reference": [0], "excitations": [[0], [0]]}},
            "product of others",
        ),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        make_task("h4", **options)


def test_a_subspace_is_measured_against_the_whole_problem():
    exact, floors = roots(LIH)[0][0], []
    for qubits in (1, 3, 5):
        result = search(LIH, frozen_core=False, max_qubits=qubits)
        floors.append(result.task.problem.hamiltonian.details["floor"] - exact)
        assert result.circuit.num_qubits == qubits
        assert result.cost - result.error == pytest.approx(exact, abs=1e-7)
        assert result.error > floors[-1] - 1e-5
        assert result.success == (floors[-1] < 1.6e-3)
        ground = make_task(LIH, frozen_core=False).operator
        assert expectation(result.to_jordan_wigner(), ground) == pytest.approx(result.cost, abs=1e-8)
        assert 0.97 < result.metrics["fidelity"] < 1
    assert floors[0] > floors[1] > floors[2] > 0
    assert "a larger max_qubits, or `orbitals: natural`." in search(LIH, max_qubits=1, steps=5).description
    assert search(LIH, max_qubits=1, orbitals="natural").success


@pytest.mark.parametrize(
    ("route", "bond"), [("whole", 1.6), ("symmetry", 1.61), ("subspace", 1.62), ("given", 1.63)]
)
def test_a_molecule_of_more_than_20_qubits(route, bond, monkeypatch):
    """The limits are lowered, so that one small molecule takes each route."""
    geometry = f"Li 0 0 0; H 0 0 {bond}"  # one each, since Hamiltonians are cached
    exact = fci.FCI(scf.RHF(gto.M(atom=geometry, basis="6-31g", verbose=0)).run()).kernel()[0]
    if route != "whole":
        monkeypatch.setattr(large_problems, "MOST_DETERMINANTS", 100)
    if route in ("subspace", "given"):
        monkeypatch.setattr(large_problems, "_MOST_IN_A_BLOCK", 100)
    options = {"basis": "6-31g", "frozen_core": False} | ({"minimum": exact} if route == "given" else {})
    result = search(geometry, max_qubits=10, **options)
    assert (result.circuit.num_qubits, result.to_jordan_wigner().num_qubits) == (10, 22)
    assert exact < result.cost < exact + 4e-3
    assert result.success == (route != "subspace")
    if route == "subspace":
        assert "errors are against the subspace's" in result.description
        assert result.error <= 1.6e-3
    else:
        assert result.cost - result.error == pytest.approx(exact, abs=1e-6)
    with pytest.raises(InputError, match=r"22 qubits, and the limit is 20 for a circuit; mapping: fitted"):
        make_task(geometry, **options)


def test_an_operator_of_40_qubits():
    """Four far-apart pairs flip, and the rest is held by a field."""
    flips = [("XX", [qubit, 39 - qubit], 0.5) for qubit in range(4)]
    operator = SparsePauliOp.from_sparse_list([*flips, *(("Z", [q], 1.0) for q in range(40))], 40)
    exact = -32 - 4 * np.hypot(2, 0.5)
    result = search(operator, steps=20, minimum=exact)
    assert (result.success, result.cx, result.circuit.num_qubits) == (True, 0, 4)
    assert result.cost == pytest.approx(exact, abs=1e-6)
    assert isinstance(result.to_jordan_wigner(), QuantumCircuit)
    assert not search(operator, steps=20).success
    with pytest.raises(InputError, match="41 qubits, and the limit is 40"):
        make_task(SparsePauliOp("Z" * 41), mapping="fitted")


def test_a_saved_result_keeps_the_encoding_of_every_point(tmp_path):
    result = search("h4", coupling="line")
    result.save(tmp_path)
    loaded = qarena.load_result(tmp_path)
    assert (loaded.circuit, loaded.encoding, loaded.operator) == (
        result.circuit,
        result.encoding,
        result.operator,
    )
    for point in loaded.front:
        assert expectation(point.circuit, point.operator) == pytest.approx(point.cost, abs=1e-8)


@pytest.mark.slow
def test_every_row_of_a_stored_run_can_be_checked(tmp_path):
    done = command(
        "search", "h4", "--mapping", "fitted", "--objective", "cx", "--steps", 300, "--out", tmp_path
    )
    assert "8 qubits become 5" in done.stdout, done.stderr
    summary, terms = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("summary", "instance"))
    operator = SparsePauliOp(list(terms["pauli"]), terms["coefficient"].to_numpy())
    assert expectation(qasm3.load(tmp_path / "best.qasm"), operator) == pytest.approx(
        summary["cost"][0], abs=1e-8
    )
    checked = json.loads(command("verify", "h4", tmp_path / "openqasm2.qasm", "--json").stdout)
    assert (checked["cost"], checked["cx"], checked["success"]) == (
        pytest.approx(summary["cost"][0]),
        summary["cx"][0],
        True,
    )
    front, loaded = pd.read_parquet(tmp_path / "front.parquet"), qarena.load_result(tmp_path)
    plain = make_task("h4").operator
    assert [expectation(one.to_jordan_wigner(), plain) for one in loaded.front] == pytest.approx(
        list(front["cost"]), abs=1e-8
    )


def test_a_curve_has_one_encoding():
    curve = qarena.search_curve(
        "Li 0 0 0; H 0 0 {r}", scan=[1.4, 2.0], mapping="fitted", objective="cx", steps=150
    )
    assert curve.success
    assert curve.points[0].encoding == curve.points[1].encoding
    for point, bond in zip(curve.points, (1.4, 2.0), strict=True):
        exact = roots(f"Li 0 0 0; H 0 0 {bond}", frozen=1)[0][0]
        assert expectation(point.circuit, point.operator) == pytest.approx(exact, abs=1.6e-3)


def test_hartree_fock_is_found_among_too_many_determinants_to_compare(tmp_path):
    field = scf.RHF(gto.M(atom="N 0 0 0; N 0 0 1.1", basis="3-21g", verbose=0)).run()
    order = np.random.default_rng(0).permutation(18)
    fcidump.from_mo(field.mol, str(tmp_path / "FCIDUMP"), field.mo_coeff[:, order])
    filled = np.flatnonzero(order < 7).tolist()
    assert read_fcidump(tmp_path / "FCIDUMP").occupied == (*filled, *(18 + orbital for orbital in filled))


def chain(qubits, *letters):
    bonds = [(pair, [q, q + 1], 1.0) for q in range(qubits - 1) for pair in letters]
    return SparsePauliOp.from_sparse_list(bonds, qubits)


def hubbard(sites):
    hops = {
        f"+_{a + s} -_{b + s}": -1
        for q in range(sites - 1)
        for a, b in ((q, q + 1), (q + 1, q))
        for s in (0, sites)
    }
    pairs = {f"+_{q} -_{q} +_{q + sites} -_{q + sites}": 4 for q in range(sites)}
    return FermionicOp(hops | pairs, num_spin_orbitals=2 * sites)


def test_the_energy_is_the_circuits_where_the_state_lies_far_from_the_lowest_basis_state():
    result = search(chain(4, "XX", "YY"), minimum=-(20**0.5))
    assert result.success
    fields = SparsePauliOp.from_sparse_list([("Z", [q], 0.3 * np.cos(q)) for q in range(22)], 22)
    for point in (*result.front, *search(chain(22, "XX") + fields, max_qubits=5, steps=60).front):
        assert expectation(point.circuit, point.operator) == pytest.approx(point.cost, abs=1e-8)
    with pytest.raises(InputError, match="too large to be searched over all their numbers"):
        make_task(chain(22, "XX", "YY"), mapping="fitted")


def test_a_large_problems_lowest_state_may_have_a_higher_spin(monkeypatch):
    monkeypatch.setattr(large_problems, "MOST_DETERMINANTS", 100)
    monkeypatch.setattr(large_problems, "MAX_QUBITS", 8)
    methylene = "C 0 0 0; H 0 0.99 0.6; H 0 -0.99 0.6"
    result = search(methylene, max_qubits=6, steps=30)
    energy, spin = roots(methylene, frozen=1)[0]
    assert (result.cost - result.error, spin) == (pytest.approx(energy, abs=1e-6), 2)
    assert "spin 2 (triplet)" in result.description
    again = make_task(methylene, mapping="fitted", encoding=result.encoding)
    assert again.problem.minimum == pytest.approx(energy, abs=1e-6)


@pytest.mark.parametrize(("electrons", "spin"), [(2, 0), (20, 18)])
def test_few_determinants_among_40_modes(electrons, spin):
    result = search(hubbard(20), electrons=electrons, spin=spin, max_qubits=4, steps=20)
    assert expectation(result.circuit, result.operator) == pytest.approx(result.cost, abs=1e-8)


def test_a_start_file_brings_its_encoding(tmp_path):
    result = search("h4")
    (file := tmp_path / "start.qasm").write_text(result.to_qasm())
    task = make_task("h4", mapping="fitted", start=file)
    assert task.score(task.start).error == pytest.approx(result.error, abs=1e-9)
    with pytest.raises(InputError, match="a fitted encoding of its own"):
        make_task("h4", mapping="parity", taper="full", start=file)


def test_a_family_is_fitted_too_so_the_task_is_not_held_out_from_itself():
    with pytest.raises(InputError, match="is trained on"):
        search("h4", agent="random", growth={"train": ["h4"]}, steps=5)
