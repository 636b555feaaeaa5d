"""Place atoms one at a time, to learn which bind and where."""

import math
from typing import Any

from pydantic import Field

from qarena.chemistry.atoms import free_atom
from qarena.chemistry.cache import Energy
from qarena.chemistry.elements import ELEMENTS, element
from qarena.chemistry.limits import MAX_QUBITS, check_size, lowest_spins, qubit_count
from qarena.chemistry.molecule import Molecule
from qarena.envs.chemistry.base import ChemistryEnv, Options, Refused, checked, placed
from qarena.envs.chemistry.trajectory import MAX_ATOMS
from qarena.errors import InputError

NEAREST, FARTHEST = 0.4, 4.0
"""How far from the last atom the next may go, in angstrom."""


class MoleculeBuilderOptions(Options):
    geometry: str = "H 0 0 0"
    """The atoms that an episode starts with."""
    elements: tuple[str, ...] = Field(("H", "He"), min_length=1)
    """What the agent may add."""
    max_atoms: int = Field(4, ge=2, le=MAX_ATOMS)
    """The episode ends at this many atoms."""
    max_qubits: int = Field(14, ge=4, le=MAX_QUBITS)
    """An atom that would need more is refused."""


class MoleculeBuilderEnv(ChemistryEnv[MoleculeBuilderOptions]):
    """The action holds a score for each element and one for stopping, of which the highest wins; then the
    new atom's distance from the last one (on a log scale), its polar angle and its azimuth.

    The coordinate is the number of atoms. The spin is the better of the two lowest that fit.
    """

    options_type = MoleculeBuilderOptions

    def _configure(self) -> int:
        options = self.options
        self.elements = tuple(element(symbol).symbol for symbol in options.elements)
        for symbol in self.elements:
            check_size(free_atom(symbol, options.basis))
        try:
            first = Molecule.parse(options.geometry, charge=options.charge, basis=options.basis)
        except InputError:  # an odd number of electrons; any other fault is raised again
            first = Molecule.parse(options.geometry, charge=options.charge, spin=1, basis=options.basis)
        self.first = checked(first)
        if len(first.symbols) >= options.max_atoms:
            raise InputError(f"max_atoms must be above the {len(first.symbols)} atoms of the geometry")
        for symbol in self.elements:
            if (qubits := qubit_count((*first.symbols, symbol), first.basis)) > options.max_qubits:
                raise InputError(
                    f"{first.formula} and {symbol} need {qubits} qubits, past max_qubits {options.max_qubits}"
                )
        self.max_steps = 2 * (options.max_atoms - len(first.symbols))  # each atom may be refused once
        return len(self.elements) + 4

    def _start(self, options: dict[str, Any]) -> Molecule:
        return self.first

    def _move(self, action: list[float]) -> Molecule | None:
        *scores, reach, polar, azimuth = action
        choice = scores.index(max(scores))
        if choice == len(self.elements):
            return None
        distance = NEAREST * (FARTHEST / NEAREST) ** ((reach + 1) / 2)
        polar, azimuth = (polar + 1) * math.pi / 2, azimuth * math.pi
        direction = (
            math.sin(polar) * math.cos(azimuth),
            math.sin(polar) * math.sin(azimuth),
            math.cos(polar),
        )
        position = [
            x + distance * unit for x, unit in zip(self.molecule.coordinates[-1], direction, strict=True)
        ]
        larger = with_atom(self.molecule, self.elements[choice], position)
        if qubit_count(larger.symbols, larger.basis) > self.options.max_qubits:
            raise Refused(f"{larger.formula} needs more than {self.options.max_qubits} qubits")
        return larger

    def _solve(self, molecule: Molecule) -> tuple[Molecule, Energy]:
        solved = [ChemistryEnv._solve(self, state) for state in lowest_spins(molecule)]
        return min(solved, key=lambda pair: round(pair[1].total, 5))  # a tie goes to the lower spin

    def _coordinate(self, molecule: Molecule) -> float:
        return float(len(molecule.symbols))

    def _finished(self) -> bool:
        return len(self.molecule.symbols) == self.options.max_atoms


def with_atom(molecule: Molecule, symbol: str, position: list[float]) -> Molecule:
    spin = (molecule.electrons + ELEMENTS[symbol].number) % 2
    return placed(molecule, [*molecule.coordinates, position], symbols=(*molecule.symbols, symbol), spin=spin)
