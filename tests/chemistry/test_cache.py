from dataclasses import replace

import numpy as np
import pytest
from chemistry_reference import diatomic
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group

from qarena.chemistry import solve, solver
from qarena.chemistry.cache import EnergyCache
from qarena.chemistry.molecule import Molecule
from qarena.config.chemistry import SolverSettings

SETTINGS = SolverSettings()


def hydrogen(length, **options):
    return Molecule.parse(diatomic("H", "H", length), **options)


def test_a_cached_energy_equals_a_fresh_one_at_the_rounded_geometry():
    cache = EnergyCache()
    first, second = (cache.energy(hydrogen(length), SETTINGS) for length in (0.7449, 0.7351))
    assert (cache.solves, cache.hits, cache.hit_rate) == (1, 1, 0.5)
    assert first.total == second.total == solve(diatomic("H", "H", 0.74)).energy
    assert first.total != solve(diatomic("H", "H", 0.7449)).energy  # solve itself does not round


def test_the_order_of_visits_changes_nothing():
    generator = np.random.default_rng(0)
    start = np.array([(0, 0, 0), (0, 0.1, 1.0), (0, 0.9, -0.3)])
    molecules = [
        Molecule(("O", "H", "H"), start + generator.uniform(-0.002, 0.002, (3, 3))) for _ in range(12)
    ]
    forward, backward = EnergyCache(), EnergyCache()
    energies = [forward.energy(molecule, SETTINGS) for molecule in molecules]
    assert energies == [backward.energy(molecule, SETTINGS) for molecule in molecules[::-1]][::-1]
    assert forward.hits > 0
    assert energies[-1].total == solve(forward.rounded(molecules[-1]).geometry).energy


@given(st.integers(0, 2**31))
def test_moving_turning_mirroring_and_renumbering_give_the_same_key(seed):
    generator = np.random.default_rng(seed)
    symbols, points = np.array(["H", "He", "H", "H", "H"]), generator.normal(size=(5, 3))
    order = generator.permutation(5)
    moved = points[order] @ ortho_group.rvs(3, random_state=generator) + generator.normal(size=3)
    rounded = EnergyCache().rounded(Molecule(tuple(symbols), points))
    assert EnergyCache().rounded(Molecule(tuple(symbols[order]), moved)) == rounded

    def distances(points):
        return np.sort(np.linalg.norm(np.array(points)[:, None] - points, axis=2), axis=None)

    assert distances(rounded.coordinates) == pytest.approx(distances(points), abs=0.018)


def test_everything_that_changes_an_energy_is_in_the_key():
    cache, base = EnergyCache(), hydrogen(0.74)
    molecules = [
        base,
        hydrogen(0.75),
        hydrogen(0.74, spin=2),
        hydrogen(0.74, charge=1, spin=1),
        hydrogen(0.74, charge=-1, spin=1),
        hydrogen(0.74, basis="6-31g"),
        replace(base, symbols=("He", "He")),
    ]
    energies = {cache.energy(molecule, SETTINGS).total for molecule in molecules}
    energies.add(cache.energy(base, SolverSettings(max_evaluations=2)).total)
    assert (len(energies), cache.hits) == (8, 0)


def test_it_is_bounded_and_forgets_the_least_recently_used():
    cache = EnergyCache(max_entries=2)
    for length in (0.7, 0.8, 0.7, 0.9, 0.7, 0.8):
        cache.energy(hydrogen(length), SETTINGS)
    assert (len(cache), cache.hits, cache.solves) == (2, 2, 4)


@pytest.mark.parametrize("failure", ["raises", "not a number"])
def test_a_failed_scf_leaves_no_entry(monkeypatch, failure):
    cache, real = EnergyCache(), solver.hartree_fock

    def failing(molecule):
        if failure == "raises":
            raise np.linalg.LinAlgError("singular")
        return replace(real(molecule), energy=float("nan"))

    with monkeypatch.context() as patch:
        patch.setattr(solver, "hartree_fock", failing)
        with pytest.raises(solver.SolverError, match="the SCF of H2"):
            cache.energy(hydrogen(0.74), SETTINGS)
    assert len(cache) == 0
    assert cache.energy(hydrogen(0.74), SETTINGS).total == pytest.approx(-1.137284, abs=2e-6)
