"""How often `converged` is wrong: solves at random geometries, far from equilibrium, against dense FCI."""

import numpy as np
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

from qarena.chemistry import solve
from qarena.chemistry.exact import exact_energy

SYSTEMS = [  # atoms, charge, spin
    ("H H H", 0, 1), ("H H H", 1, 0), ("H H H H", 0, 0), ("H H H H", 0, 2), ("He H H", 0, 0), ("Li H", 0, 0),
    ("Li H", 1, 1), ("Li H H", 0, 1), ("Be H H", 0, 0), ("B H", 0, 0), ("C H", 0, 1), ("C H H", 0, 0),
    ("N H", 0, 0), ("O H", 0, 1), ("O H", -1, 0), ("O H H", 0, 0), ("O H H", 1, 1), ("F H", 0, 0),
]  # fmt: skip
GEOMETRIES = 20
ACCURACY = 1.6e-3


def random_geometry(symbols, generator, *, linear):
    while True:
        points = generator.normal(size=(len(symbols), 3)) * generator.uniform(0.3, 1.3)
        points[:, :2] *= not linear
        if pdist(points).min() > 0.5:
            return "; ".join(
                f"{symbol} {x} {y} {z}" for symbol, (x, y, z) in zip(symbols, points, strict=True)
            )


def main():
    generator, total = np.random.default_rng(1), np.zeros(4, dtype=int)
    print("molecule spin   right  unconverged  wrongly converged  below FCI")
    row = "{:9}{:>4}{:8}{:13}{:19}{:11}".format
    for atoms, charge, spin in SYSTEMS:
        counts = np.zeros(4, dtype=int)
        for index in range(GEOMETRIES):
            solution = solve(random_geometry(atoms.split(), generator, linear=index % 4 == 0), charge, spin)
            error = solution.energy - exact_energy(solution.molecule)
            counts[3 if error < -1e-9 else 1 if not solution.converged else 2 if error > ACCURACY else 0] += 1
        print(row(solution.molecule.formula, spin, *counts))
        total += counts
    print(row("all", "", *total))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
