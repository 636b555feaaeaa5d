"""A molecule's own frame, in which moving, rotating or mirroring it changes no coordinate."""

import math
from collections.abc import Sequence

from qarena.chemistry.molecule import Point

_IN_LINE = 1e-7  # angstrom


def canonical_frame(points: Sequence[Sequence[float]]) -> list[Point]:
    """Put the first atom at the origin and the second on +z, the next off that line at +x and y = 0,
    and the next off that plane at +y.

    >>> canonical_frame([(1, 1, 1), (3, 1, 1), (1, 1, 0)])
    [(0.0, 0.0, 0.0), (0.0, 0.0, 2.0), (1.0, 0.0, 0.0)]
    """
    x0, y0, z0 = points[0]
    axes: list[Point] = []
    placed = []
    for point in points:  # Gram-Schmidt, in plain floats because NumPy is slower on so few
        x, y, z = point[0] - x0, point[1] - y0, point[2] - z0
        components = [0.0, 0.0, 0.0]
        for index, (a, b, c) in enumerate(axes):
            along = components[index] = a * x + b * y + c * z
            x, y, z = x - along * a, y - along * b, z - along * c
        if len(axes) < 3 and (length := math.hypot(x, y, z)) > _IN_LINE:
            components[len(axes)] = length
            axes.append((x / length, y / length, z / length))
        placed.append((components[1], components[2], components[0]))
    return placed
