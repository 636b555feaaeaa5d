"""What "shortest" means. The records, the reward, annealing, pruning and the ranking all ask here."""

from typing import NamedTuple

from qarena.errors import unknown

_TIE_BREAK = 0.25


class Size(NamedTuple):
    """Of a circuit's export to standard gates."""

    gates: int
    """All gates."""
    cx: int
    """Two-qubit gates, CZ too."""
    depth: int
    """Layers."""


class Objective(NamedTuple):
    order: tuple[str, ...]
    """Fields of `Size`. The first is minimised, and the others break its ties."""
    unit: str
    """What the first counts, in words."""

    @property
    def measure(self) -> str:
        return self.order[0]

    @property
    def ranked(self) -> tuple[str, str]:
        """The sizes that stand for G and D in the ranking's score."""
        return self.order[0], self.order[-1]

    def key(self, size: Size) -> tuple[int, ...]:
        """The shorter circuit has the lower key.

        >>> OBJECTIVES["cx"].key(Size(gates=9, cx=3, depth=5))
        (3, 9, 5)
        """
        return tuple([getattr(size, name) for name in self.order])

    def cost(self, size: Size) -> float:
        """One number, for a search that trades size against error.

        Other gates cost a little, or they pile up.
        """
        counted = getattr(size, self.measure)
        return counted + _TIE_BREAK * (size.gates - counted)

    def growth(self, before: Size, after: Size) -> int:
        """What a move adds, less the one gate for which a learner's discount already charges it."""
        return getattr(after, self.measure) - getattr(before, self.measure) - (self.measure == "gates")


OBJECTIVES = {
    "gates": Objective(("gates", "depth"), "gates"),
    "cx": Objective(("cx", "gates", "depth"), "CX"),
    "depth": Objective(("depth", "gates"), "layers"),
}
DEFAULT_OBJECTIVE = "gates"


def check_objective(name: str) -> str:
    """`name`, if it is an objective's."""
    if name not in OBJECTIVES:
        raise unknown("objective", name, OBJECTIVES)
    return name
