"""A matrix product state, for wide circuits with little entanglement. Nothing is approximated."""

from collections.abc import Sequence

import numpy as np

from qarena.qcb.simulate.budget import Budget, TooCostly
from qarena.qcb.simulate.product import Sampler
from qarena.qcb.simulate.steps import ZERO, Step

MAX_BOND = 128


def sampler(steps: Sequence[Step], width: int, budget: Budget) -> Sampler:
    chain = _Chain(width, budget)
    for step in steps:
        chain.apply(step)
    chain.move_centre(0)
    return chain.draw


class _Chain:
    """Tensors with the axes (left bond, bit, right bond), orthonormal on each side of the centre."""

    def __init__(self, width: int, budget: Budget) -> None:
        self.sites = [np.array([[[1], [0]]], dtype=complex) for _ in range(width)]
        self.centre = 0
        self.budget = budget

    def apply(self, step: Step) -> None:
        block = np.array(step.matrix).reshape(2, 2)
        if not step.controls:
            self.sites[step.target] = block @ self.sites[step.target]
            return
        # The step is the identity plus a product of one-wire factors, so it doubles each bond it spans.
        factors = {wire: np.diag([1 - value, value]) for wire, value in step.controls}
        factors[step.target] = block - np.eye(2)
        low, high = min(factors), max(factors)
        self.move_centre(low)
        for wire in range(low, high + 1):
            site = self.sites[wire]
            left, _, right = site.shape
            both = np.zeros(
                (left if wire == low else 2 * left, 2, right if wire == high else 2 * right), complex
            )
            both[:left, :, :right] = site
            both[-left:, :, -right:] = factors[wire] @ site if wire in factors else site
            self.sites[wire] = both
        self.move_centre(high)
        self.move_centre(low)

    def move_centre(self, goal: int) -> None:
        while self.centre != goal:
            site = self.sites[self.centre]
            left, _, right = site.shape
            self.budget.spend(40_000 + 20 * left * right * max(left, right))
            if self.centre < goal:
                kept, rest = np.linalg.qr(site.reshape(-1, right))
                self.sites[self.centre] = kept.reshape(left, 2, -1)
                self.centre += 1
                self.sites[self.centre] = np.tensordot(rest, self.sites[self.centre], 1)
                continue
            rest, weights, kept = np.linalg.svd(site.reshape(left, -1), full_matrices=False)
            bond = np.count_nonzero(weights > ZERO)
            if bond > MAX_BOND:
                raise TooCostly(f"its {len(self.sites)} qubits are too entangled for any of the simulators")
            self.sites[self.centre] = kept[:bond].reshape(bond, 2, right)
            self.centre -= 1
            self.sites[self.centre] = self.sites[self.centre] @ (rest[:, :bond] * weights[:bond])

    def draw(self, shots: int, rng: np.random.Generator) -> np.ndarray:
        self.budget.spend(shots * sum(60 + site.size / 2 for site in self.sites))
        bits = np.empty((shots, len(self.sites)), dtype=bool)
        so_far = np.ones((shots, 1), dtype=complex)
        for wire, site in enumerate(self.sites):
            options = np.tensordot(so_far, site, 1)
            weights = (options.real**2 + options.imag**2).sum(axis=2)
            bits[:, wire] = rng.random(shots) * weights.sum(axis=1) < weights[:, 1]
            chosen = np.arange(shots), bits[:, wire].astype(int)
            so_far = options[chosen] / np.sqrt(weights[chosen])[:, None]
        return bits
