"""Whole training runs: their speed beside the environment's own, and their memory beside a dense buffer's."""

import sys
import tempfile

import pandas as pd
from measure import Cost, cost_of

from qarena.envs.circuit_search import CircuitSearchEnv

BUFFER = 20_000


def train(task: str, agent: str, steps: int) -> tuple[Cost, float]:
    with tempfile.TemporaryDirectory() as folder:
        options = ("--agent", agent, "--steps", steps, "--device", "cpu", "--no-prune", "--no-baselines")
        cost = cost_of(sys.executable, "-m", "qarena", "search", task, *options, "--out", folder)
        return cost, steps / pd.read_parquet(f"{folder}/summary.parquet")["seconds"][0]


speeds = {agent: train("h2", agent, 40_000)[1] for agent in ("random", "ppo", "ddqn")}
for agent, speed in speeds.items():
    print(
        f"h2, {agent}: {speed:,.0f} steps/s, {speed / speeds['random']:.0%} of the random control's",
        flush=True,
    )

dense = 2 * BUFFER * CircuitSearchEnv("h2o-bohr").reset()[0].nbytes / 2**20
peak = train("h2o-bohr", "dqn-per", BUFFER + 1000)[0].megabytes
print(
    f"h2o-bohr, dqn-per, full buffer: {peak:,.0f} MB, {peak / dense:.0%} of a dense buffer's {dense:,.0f} MB"
)
