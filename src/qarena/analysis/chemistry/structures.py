"""Ball-and-stick drawings of stored geometries."""

import itertools

import numpy as np
from matplotlib.axes import Axes

_BOND = 1.9  # angstrom; a longer distance is dotted


def draw_structure(axes: Axes, geometry: str, title: str) -> None:
    """Project the atoms on their best plane, and label the true distances between near ones."""
    atoms = [entry.split() for entry in geometry.split(";")]
    points = np.array([atom[1:] for atom in atoms], dtype=float)
    points -= points.mean(axis=0)
    flat = points @ np.linalg.svd(points)[2][:2].T
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * len(atoms))
    nearest = distances.min(axis=1)
    for i, j in itertools.combinations(range(len(atoms)), 2):
        if distances[i, j] <= 1.3 * max(nearest[i], nearest[j]):
            axes.plot(*flat[[i, j]].T, color="0.6", ls="-" if distances[i, j] < _BOND else ":", zorder=1)
            across, up = flat[j] - flat[i]
            slope = np.arctan(up / across) if across else np.pi / 2
            axes.annotate(
                f"{distances[i, j]:.2f} Å",
                flat[[i, j]].mean(axis=0),
                (-13 * np.sin(slope), 13 * np.cos(slope)),
                textcoords="offset points",
                rotation=np.degrees(slope),
                ha="center",
                va="center",
            )
    for (symbol, *_), (x, y) in zip(atoms, flat, strict=True):
        colour = {"H": "0.88", "O": "salmon", "He": "lightblue"}.get(symbol, "plum")
        axes.scatter(x, y, s=170, clip_on=False, color=colour, edgecolor="0.3", zorder=2)
        axes.text(x, y, symbol, ha="center", va="center_baseline", size=8)
    reach = max(1.2, np.abs(flat).max() + 0.4)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), title=title, xticks=[], yticks=[])
    axes.set_aspect("equal", adjustable="box")
    axes.set_axis_off()
