"""A step of 64 `h2` environments under a random policy, against a step of the first release's environment."""

import sys
import time

import gymnasium as gym
import numpy as np
from measure import RELEASE, ROOT, cost_of, python_of, released_tree

import qarena  # noqa: F401

STEPS, ENVIRONMENTS, ROUNDS = 64_000, 64, 5


def single(steps: int) -> float:
    """Seconds a step. Choosing the action is not timed, and resets are."""
    env, rng, seconds = gym.make("qarena/CircuitSearch-v0", task="h2"), np.random.default_rng(0), 0.0
    env.reset()
    mask = env.unwrapped.action_masks()
    for _ in range(steps):
        action = (rng.random(mask.shape) + mask).argmax()
        start = time.perf_counter()
        if env.step(action)[2]:
            env.reset()
        mask = env.unwrapped.action_masks()
        seconds += time.perf_counter() - start
    return seconds / steps


def vector(steps: int) -> float:
    """The same. An environment's autoreset is not counted as a step."""
    envs = gym.make_vec("qarena/CircuitSearch-v0", num_envs=ENVIRONMENTS, task="h2")
    rng, seconds, taken = np.random.default_rng(0), 0.0, 0
    envs.reset()
    masks, ended = envs.action_masks(), np.zeros(ENVIRONMENTS, dtype=bool)
    while taken < steps:
        actions = (rng.random(masks.shape) + masks).argmax(axis=1)
        taken += int(np.sum(~ended))
        start = time.perf_counter()
        ended = envs.step(actions)[2]
        masks = envs.action_masks()
        seconds += time.perf_counter() - start
    return seconds / taken


if len(sys.argv) > 1:
    measured = {"single": single, "vector": vector}[sys.argv[1]]
    measured(100)
    print(measured(STEPS))
else:
    sides = {RELEASE: (released_tree(), "single"), "one": (ROOT, "single"), "64": (ROOT, "vector")}
    times = np.array(
        [
            [float(cost_of(*python_of(tree), __file__, kind).output) for tree, kind in sides.values()]
            for _ in range(ROUNDS)
        ]
    )
    for name, column in zip(sides, times.T, strict=True):
        ratios = times[:, 0] / column
        print(
            f"{name:>8}: {1e6 * np.median(column):5.1f} us a step, {np.median(ratios):.2f} times as fast "
            f"({ratios.min():.2f} to {ratios.max():.2f})"
        )
