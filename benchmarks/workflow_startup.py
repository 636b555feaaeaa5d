"""What a training job takes besides its training, on one core, against the first release."""

import tempfile
from pathlib import Path

import pandas as pd
from measure import RELEASE, ROOT, cost_of, python_of, released_tree

from qarena.config.agents import AGENTS

JOBS = [
    f"results/default/runs/h2/{noise}/{agent}/seed0/summary.parquet"
    for noise in ("none", "paper")
    for agent in AGENTS
    if agent not in ("grow", "greedy")
]


def start_up(tree: Path) -> float:
    """Seconds a job: all of Snakemake's time for them, its own start included, less the training's."""
    with tempfile.TemporaryDirectory() as folder:
        snakemake = *python_of(tree), "-m", "snakemake", "--snakefile", tree / "Snakefile", "--cores", 1
        budget = "--config", "steps=600"
        cost_of(*snakemake, JOBS[0].replace("seed0", "seed1"), *budget, folder=folder)  # compiles
        seconds = cost_of(*snakemake, *JOBS, *budget, folder=folder).seconds
        return (seconds - sum(pd.read_parquet(Path(folder, job))["seconds"][0] for job in JOBS)) / len(JOBS)


before, now = start_up(released_tree()), start_up(ROOT)
print(f"{len(JOBS)} jobs: {before:.2f} s each at {RELEASE}, and {now:.2f} s now, which is {now / before:.0%}")
