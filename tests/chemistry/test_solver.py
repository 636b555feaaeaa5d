import re

import numpy as np
import pytest
from chemistry_reference import dense_fci, diatomic, water
from pyscf import gto, scf

import qarena
from qarena.chemistry import governance, solve
from qarena.chemistry import scf as our_scf
from qarena.chemistry.elements import ELEMENTS
from qarena.chemistry.exact import exact_energy
from qarena.chemistry.integrals import orbital_count
from qarena.chemistry.limits import qubit_count
from qarena.chemistry.molecule import Molecule
from qarena.config.chemistry import RESIDUAL_BOUND
from qarena.errors import InputError

CHEMICAL_ACCURACY = 1.6e-3
H3_SADDLE = "H 0 0 -0.9368; H 0 0 0; H 0 0 0.9368"


def assert_accurate(solution, exact, rounding=1e-10):
    assert solution.converged, solution
    assert -rounding <= solution.energy - exact <= CHEMICAL_ACCURACY, solution


@pytest.mark.parametrize(
    "geometries",
    [
        [diatomic("H", "H", length) for length in np.linspace(0.3, 3.5, 33)],
        [diatomic("Li", "H", length) for length in np.linspace(1.0, 4.0, 31)],
        [water(length) for length in np.linspace(0.8, 2.0, 25)],
    ],
    ids=["H2", "LiH", "H2O"],
)
def test_a_whole_curve_is_within_chemical_accuracy_and_never_below_fci(geometries):
    for geometry in geometries:
        assert_accurate(solve(geometry), dense_fci(geometry))


@pytest.mark.parametrize(
    ("geometry", "charge", "spin", "exact"),
    [
        (diatomic("H", "H", 0.73487), 0, 0, -1.13730605),
        (diatomic("H", "H", 0.5), 0, 0, -1.05515979),
        (diatomic("H", "H", 1.5), 0, 0, -0.99814935),
        (diatomic("H", "H", 2.5), 0, 0, -0.93605492),
        (diatomic("Li", "H", 1.54752), 0, 0, -7.88276224),
        (diatomic("Li", "H", 1.0), 0, 0, -7.78446028),
        (diatomic("Li", "H", 3.0), 0, 0, -7.79884316),
        (diatomic("He", "H", 0.91352), 1, 0, -2.86269487),
        (water(1.02849, 96.758), 0, 0, -75.02329152),
        (water(1.5), 0, 0, -74.87343609),
        (water(2.0), 0, 0, -74.76198843),
        (H3_SADDLE, 0, 1, -1.57110730),
        (diatomic("He", "He", 50), 0, 0, -5.61556792),
        (diatomic("He", "He", 2.0), 0, 0, -5.61556792 + 1.761e-3),
        ("H 0 0 0", 0, 1, -0.46658185),
        ("He 0 0 0", 0, 0, -2.80778396),
        ("Li 0 0 0", 0, 1, -7.31583655),
        ("O 0 0 0", 0, 2, -73.80415023),
    ],
)
def test_known_fci_energies(geometry, charge, spin, exact):
    solution = qarena.chemistry.solve(geometry, charge=charge, spin=spin)
    scoring = exact_energy(solution.molecule)
    assert scoring == pytest.approx(exact, abs=5e-7)
    assert_accurate(solution, scoring)


@pytest.mark.parametrize(
    ("geometry", "options"),
    [
        (diatomic("O", "H", 1.0), {"spin": 1}),
        (diatomic("O", "H", 1.0), {"charge": -1}),
        (diatomic("H", "H", 1.1), {"charge": 1, "spin": 1}),
        (diatomic("H", "H", 1.1), {"spin": 2}),
        (diatomic("H", "H", 0.74), {"basis": "6-31g"}),
        (diatomic("F", "H", 1.0), {}),
        (diatomic("Li", "H", 8), {}),  # the SCF does not converge
        (diatomic("H", "H", 15), {}),  # the SCF gives H+ and H-, which is an exact excited state
        ("O 0 0 0", {}),  # the triplet lies below the closed shell
        ("H 0 0 0; H 0 0 1.2; H 0 1.2 0; H 0 1.2 1.2", {}),
        (water(2.5), {}),
    ],
)
def test_charged_open_shell_and_strongly_correlated_molecules(geometry, options):
    assert_accurate(solve(geometry, **options), dense_fci(geometry, **options))


def test_twenty_qubits():
    solution = solve(diatomic("Li", "Li", 2.7))
    assert (solution.qubits, solution.bonds[0].kind) == (20, "metallic")
    assert_accurate(solution, exact_energy(solution.molecule), rounding=1e-8)


def test_the_residual_bound_separates_hits_from_misses():
    """Cut short at every stage, a solve that misses is never called converged."""
    outcomes = set()
    for geometry in (diatomic("Li", "H", 3.5), water(1.0), water(2.0), water(2.5)):
        exact = dense_fci(geometry)
        for budget in (2, 4, 8, 16, 40, 100):
            solution = solve(geometry, max_evaluations=budget)
            assert solution.energy >= exact - 1e-10
            assert solution.converged == (solution.residual <= RESIDUAL_BOUND)
            outcomes.add((solution.converged, bool(solution.energy - exact <= CHEMICAL_ACCURACY)))
    assert outcomes == {(True, True), (False, True), (False, False)}


def test_a_small_gradient_is_not_convergence():
    solution = solve(water(2.4), ansatz="uccsd")
    assert solution.evaluations < 3000  # it stopped on its gradient
    assert solution.energy - dense_fci(water(2.4)) > CHEMICAL_ACCURACY
    assert not solution.converged


@pytest.mark.parametrize(
    ("geometry", "charge", "spin"),
    [(water(1.0), 0, 0), (water(1.0), 1, 1), (H3_SADDLE, 0, 1), (diatomic("N", "H", 1.05), 0, 2)],
)
def test_the_mean_field_is_pyscfs(geometry, charge, spin):
    expected = scf.RHF(gto.M(atom=geometry, charge=charge, spin=spin, verbose=0)).kernel()
    solution = solve(geometry, charge, spin)
    assert solution.scf_converged
    assert solution.hartree_fock_energy == pytest.approx(expected, abs=1e-7)


def test_an_scf_that_does_not_converge_still_gives_the_right_energy(monkeypatch):
    monkeypatch.setattr(our_scf, "MAX_ITERATIONS", 1)
    solution = solve(water(1.1))
    assert not solution.scf_converged
    assert_accurate(solution, dense_fci(water(1.1)))


def first_pool(geometry, charge=0):
    molecule = Molecule.parse(geometry, charge=charge)
    field = our_scf.hartree_fock(molecule)
    pool = governance.first_pool(molecule, field, governance.find_bonds(molecule))
    return np.argwhere(pool), governance.excitation_ranks(
        len(field.orbital_energies), field.alpha, field.beta
    )[pool]


def test_each_kind_of_bond_picks_its_own_pool():
    covalent, ranks = first_pool(diatomic("H", "H", 0.74))
    assert (covalent.tolist(), ranks.tolist()) == ([[1, 1]], [2])
    covalent, ranks = first_pool(water(1.0))
    assert len(covalent) == 6  # three bonding orbitals, not the lone pair or the core, to two antibonding
    assert (covalent[:, 0] == covalent[:, 1]).all()
    _, ranks = first_pool(diatomic("F", "H", 1.0))
    assert np.bincount(ranks).tolist() == [0, 8, 16]  # four valence orbitals of F, to one of H
    _, ranks = first_pool(diatomic("Li", "Li", 2.7))
    assert set(ranks) == {1, 2}
    assert len(first_pool(diatomic("He", "H", 0.9), charge=1)[0]) == 0


def test_bonds_join_neighbours_even_when_stretched():
    for length in (1.0, 2.5):
        assert [(bond.atoms, bond.kind) for bond in solve(water(length), max_evaluations=2).bonds] == [
            ((0, 1), "covalent"),
            ((0, 2), "covalent"),
        ]
    kinds = [governance.classify(*pair) for pair in (("Na", "Cl"), ("Be", "Mg"), ("Li", "H"), ("Ar", "F"))]
    assert kinds == ["ionic", "metallic", "covalent", "noble"]


def test_the_table_of_orbitals_is_pyscfs():
    for symbol in ELEMENTS:
        assert qubit_count((symbol,), "sto-3g") == 2 * orbital_count(symbol, "sto-3g"), symbol


@pytest.mark.parametrize(
    ("geometry", "options", "message"),
    [
        ("Q 0 0 0", {}, "unknown element 'Q'"),
        (diatomic("H", "H", 1), {"spin": 1}, "spin 1 does not fit the 2 electrons of H2"),
        ("He 0 0 0", {"spin": 2}, "spin 2 with 2 electrons does not fit the 1 orbitals of He"),
        ("O 0 0 -1.2; C 0 0 0; O 0 0 1.2", {}, "CO2 needs 30 qubits in sto-3g, and the limit is 20"),
        (water(1), {"basis": "cc-pvdz"}, "H2O needs 48 qubits"),
        (water(1), {"basis": "sto3"}, "no basis 'sto3'"),
        (water(1), {"tolerence": 1e-4}, "the nearest is 'tolerance'"),
    ],
)
def test_bad_input_is_refused_by_name(geometry, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        solve(geometry, **options)
