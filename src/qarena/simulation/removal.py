"""What all pruning shares: which angle is needed least, and a pass over the candidates for removal."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")


def saliency(angles: np.ndarray, inverse_hessian: np.ndarray) -> np.ndarray:
    """About twice the rise of the error if an angle were 0 and the others adapted (optimal brain surgeon)."""
    return angles**2 / inverse_hessian.diagonal(axis1=-2, axis2=-1)


def remove_in_turn(
    best: Result,
    count: int,
    removals: Iterable[list[int]],
    attempt: Callable[[Result, np.ndarray], Result | None],
) -> Iterator[Result]:
    """Try each removal of some of `best`'s `count` parts once, and yield each result that `attempt` accepts.

    It is given the latest result, and which of that one's parts are to stay.
    """
    kept = np.ones(count, dtype=bool)
    for removal in removals:
        fewer = kept.copy()
        fewer[removal] = False
        if kept[removal].all() and (trial := attempt(best, fewer[kept])) is not None:
            kept = fewer
            yield (best := trial)
