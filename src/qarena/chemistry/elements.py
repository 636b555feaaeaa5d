"""The elements from hydrogen to krypton."""

from dataclasses import dataclass

from qarena.errors import InputError


@dataclass(frozen=True)
class Element:
    symbol: str
    number: int
    electronegativity: float | None
    """Pauling's value. The noble gases have none here."""
    covalent_radius: float
    """In angstrom, from Cordero et al., Dalton Trans. 2008, 2832."""
    metal: bool

    @property
    def core_electrons(self) -> int:
        """The electrons in closed shells, counting a full 3d shell from gallium on."""
        if self.number > 30:
            return 28
        return max(closed for closed in (0, 2, 10, 18) if closed < self.number)

    @property
    def valence_electrons(self) -> int:
        return self.number - self.core_electrons


_TABLE = [
    ("H", 2.20, 0.31), ("He", None, 0.28),
    ("Li", 0.98, 1.28), ("Be", 1.57, 0.96), ("B", 2.04, 0.84), ("C", 2.55, 0.76),
    ("N", 3.04, 0.71), ("O", 3.44, 0.66), ("F", 3.98, 0.57), ("Ne", None, 0.58),
    ("Na", 0.93, 1.66), ("Mg", 1.31, 1.41), ("Al", 1.61, 1.21), ("Si", 1.90, 1.11),
    ("P", 2.19, 1.07), ("S", 2.58, 1.05), ("Cl", 3.16, 1.02), ("Ar", None, 1.06),
    ("K", 0.82, 2.03), ("Ca", 1.00, 1.76), ("Sc", 1.36, 1.70), ("Ti", 1.54, 1.60),
    ("V", 1.63, 1.53), ("Cr", 1.66, 1.39), ("Mn", 1.55, 1.39), ("Fe", 1.83, 1.32),
    ("Co", 1.88, 1.26), ("Ni", 1.91, 1.24), ("Cu", 1.90, 1.32), ("Zn", 1.65, 1.22),
    ("Ga", 1.81, 1.22), ("Ge", 2.01, 1.20), ("As", 2.18, 1.19), ("Se", 2.55, 1.20),
    ("Br", 2.96, 1.20), ("Kr", None, 1.16),
]  # fmt: skip
_METAL_NUMBERS = {3, 4, 11, 12, 13, *range(19, 32)}

ELEMENTS = {
    symbol: Element(symbol, number, electronegativity, radius, number in _METAL_NUMBERS)
    for number, (symbol, electronegativity, radius) in enumerate(_TABLE, start=1)
}


def element(symbol: str) -> Element:
    """The element with this symbol, in any letter case."""
    try:
        return ELEMENTS[symbol.capitalize()]
    except KeyError:
        raise InputError(f"unknown element {symbol[:20]!r}; use a symbol from H to Kr") from None
