"""Pauli operators under Clifford gates."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from qarena.qasm.ops import Op


class Pauli(NamedTuple):
    """i^`phase` X^`x` Z^`z`, where bit k of a mask stands for qubit k."""

    x: int
    z: int
    phase: int = 0

    def times(self, other: "Pauli") -> "Pauli":
        """The product, with `other` on the right."""
        phase = self.phase + other.phase + 2 * (self.z & other.x).bit_count()
        return Pauli(self.x ^ other.x, self.z ^ other.z, phase % 4)

    def after(self, gates: Iterable[Op]) -> Self:
        """U P U^-1, for a circuit U of h, s and cx."""
        x, z, phase = self
        for gate in gates:
            first, last = 1 << gate.qubits[0], 1 << gate.qubits[-1]
            if gate.name == "h":
                phase += 2 * bool(x & z & first)
                x, z = x & ~first | z & first, z & ~first | x & first
            elif gate.name == "s":
                phase, z = phase + bool(x & first), z ^ x & first
            else:
                x, z = x ^ last * bool(x & first), z ^ first * bool(z & last)
        return type(self)(x, z, phase % 4)

    @property
    def letters(self) -> dict[int, str]:
        """By qubit, where it is not the identity."""
        qubits = range((self.x | self.z).bit_length())
        every = {qubit: "IXZY"[(self.x >> qubit & 1) + 2 * (self.z >> qubit & 1)] for qubit in qubits}
        return {qubit: letter for qubit, letter in every.items() if letter != "I"}

    @property
    def is_negative(self) -> bool:
        """The sign before its letters."""
        return (self.phase - (self.x & self.z).bit_count()) % 4 == 2

    def __str__(self) -> str:
        """
        >>> print(Pauli(x=0b011, z=0b110, phase=3))
        -X0 Y1 Z2
        """
        return "+-"[self.is_negative] + " ".join(f"{letter}{qubit}" for qubit, letter in self.letters.items())


def echelon(generators: Sequence[Pauli]) -> list[Pauli]:
    """The group's generators in reduced row echelon form, which says nothing of where they came from."""
    rows: list[Pauli] = []
    for generator in generators:
        row = reduced(generator, rows)
        rows = [*(reduced(other, [row]) for other in rows), row]
    return sorted(rows, key=_pivot)


def reduced(pauli: Pauli, rows: Iterable[Pauli]) -> Pauli:
    """`pauli`, times those of the `rows` in echelon form whose pivots it holds."""
    for row in rows:
        if _bits(pauli) & _pivot(row):
            pauli = pauli.times(row)
    return pauli


def _bits(pauli: Pauli) -> int:
    return pauli.x | pauli.z << 64


def _pivot(pauli: Pauli) -> int:
    return _bits(pauli) & -_bits(pauli)
