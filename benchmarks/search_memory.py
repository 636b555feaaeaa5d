"""The peak memory of a `dqn-per` job with a full replay buffer, against a buffer of dense observations."""

import sys
import tempfile

import gymnasium as gym
from measure import cost_of

import qarena  # noqa: F401

TASK, BUFFER = "h2o-bohr", 20_000

dense = 2 * BUFFER * gym.make("qarena/CircuitSearch-v0", task=TASK).reset()[0].nbytes / 2**20
with tempfile.TemporaryDirectory() as folder:
    options = "--agent", "dqn-per", "--steps", BUFFER + 1000, "--device", "cpu", "--out", folder
    peak = cost_of(sys.executable, "-m", "qarena", "search", TASK, *options, "--no-prune", "--no-baselines")
print(f"{peak.megabytes:,.0f} MB, which is {peak.megabytes / dense:.0%} of a dense buffer's {dense:,.0f} MB")
