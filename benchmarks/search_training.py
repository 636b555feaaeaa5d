"""Whole training runs: their speed beside the environment's own, and their memory beside a dense buffer's."""

import sys
import tempfile

import pandas as pd
from measure import Cost, cost_of

from qarena.envs.circuit_search import CircuitSearchEnv

BUFFER = 20_000


def train(task: str, agent: str, steps: int, seed: int = 0) -> tuple[Cost, float]:
    with tempfile.TemporaryDirectory() as folder:
        options = ("--agent", agent, "--steps", steps, "--device", "cpu", "--no-prune", "--no-baselines")
        cost = cost_of(
            sys.executable, "-m", "qarena", "search", task, *options, "--seed", seed, "--out", folder
        )
        return cost, steps / pd.read_parquet(f"{folder}/summary.parquet")["seconds"][0]


speeds = pd.DataFrame(
    [{agent: train("h2", agent, 40_000, seed)[1] for agent in ("random", "ppo", "ddqn")} for seed in range(3)]
)
print(f"h2, steps/s by seed:\n{speeds.round()}\nshare of the random control's:")
print(speeds.div(speeds["random"], axis=0).mean().round(2).to_string(), flush=True)

dense = 2 * BUFFER * CircuitSearchEnv("h2o-bohr").reset()[0].nbytes / 2**20
peak = train("h2o-bohr", "dqn-per", BUFFER + 1000)[0].megabytes
print(
    f"h2o-bohr, dqn-per, full buffer: {peak:,.0f} MB, {peak / dense:.0%} of a dense buffer's {dense:,.0f} MB"
)
