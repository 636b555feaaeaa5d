"""Whole training runs against the first release's: their speed, and what they learn.

Also a buffer's memory.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import RELEASE, ROOT, Cost, cost_of, python_of, released_tree

from qarena.envs.circuit_search import CircuitSearchEnv

STEPS = {"h2": 40_000, "h2o-bohr": 20_000}
SEEDS = range(3)
BUFFER = 20_000


def train(tree: Path, task: str, agent: str, steps: int, seed: int = 0) -> tuple[Cost, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        options = ("--agent", agent, "--steps", steps, "--device", "cpu", "--no-prune", "--no-baselines")
        cost = cost_of(
            *python_of(tree), "-m", "qarena", "search", task, *options, "--seed", seed, "--out", folder
        )
        summary, gates = (
            pd.read_parquet(f"{folder}/summary.parquet"),
            pd.read_parquet(f"{folder}/episodes.parquet")["gates"],
        )
    late = gates[len(gates) * 4 // 5 :].median()
    return cost, {
        "steps/s": steps / summary["seconds"][0],
        "best gates": summary["gates"][0],
        "late gates": late,
    }


trees = {RELEASE: released_tree(), "now": ROOT}
for tree in trees.values():
    train(tree, "h2", "ddqn", 600)  # compiles
# The two sides take turns, so that a change in the machine's speed falls on both.
runs = pd.DataFrame(
    {"task": task, "agent": agent, "seed": seed, "code": name} | train(tree, task, agent, steps, seed)[1]
    for task, steps in STEPS.items()
    for agent in ("ppo", "ddqn")
    for seed in SEEDS
    for name, tree in trees.items()
).pivot(index=["task", "agent", "seed"], columns="code")
gains = np.log(runs["steps/s", "now"] / runs["steps/s", RELEASE])
print(
    runs.round().to_string(), np.exp(gains.groupby(["task", "agent"]).mean()).round(2).to_string(), sep="\n"
)
print(f"geometric mean of the speed-ups: {np.exp(gains.mean()):.2f}", flush=True)

dense = 2 * BUFFER * CircuitSearchEnv("h2o-bohr").reset()[0].nbytes / 2**20
peak = train(ROOT, "h2o-bohr", "dqn-per", BUFFER + 1000)[0].megabytes
print(
    f"h2o-bohr, dqn-per, full buffer: {peak:,.0f} MB, {peak / dense:.0%} of a dense buffer's {dense:,.0f} MB"
)
