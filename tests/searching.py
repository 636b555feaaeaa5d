"""Short ways to set up a search."""

import subprocess
import sys

import pandas as pd

from qarena.agents import Search
from qarena.agents.budget import Budget
from qarena.config.run import RunSettings, full_agent_settings
from qarena.runs.search import load_task, make_agent, run_search
from qarena.tasks.loading import make_task
from qarena.tasks.settings import specify

LEARNERS = ["dqn", "ddqn", "dueling-dqn", "dqn-per", "dqn-rank", "a2c", "a3c", "ppo", "tppo"]
AGENTS = [*LEARNERS, "random", "anneal"]
"""Those that take any task. `grow` has its own tests."""


def settings_of(
    task, agent, *, steps, seed=0, noise="none", environment=None, episodes=None, **agent_settings
):
    return RunSettings(
        task=task,
        agent=agent,
        seed=seed,
        steps=steps,
        episodes=episodes,
        agent_settings=full_agent_settings(agent, agent_settings),
        **specify(task, noise=noise, **environment or {})._asdict(),
    )


def search(folder, task, agent, *, device="cpu", **options):
    run = settings_of(task, agent, **options)
    run_search(run, load_task(run), folder, device=device)
    return records(folder)


def records(folder):
    """A run's summary, episodes and circuit, without the times."""
    summary, episodes = (pd.read_parquet(folder / f"{name}.parquet") for name in ("summary", "episodes"))
    timeless = summary.drop(columns=["seconds", "seconds_per_episode", "cpu_seconds"]).fillna(-1)
    return (
        timeless.iloc[0].to_dict(),
        episodes.drop(columns="seconds").to_dict("list"),
        (folder / "best.qasm").read_text(),
    )


def agent_on(task, name, *, steps=10_000, **settings):
    task = make_task(task) if isinstance(task, str) else task
    return make_agent(
        name, Search(task, Budget(task.threshold, steps=steps, episodes=None), seed=0), settings
    )


def qarena(*arguments, cwd=None):
    command = [sys.executable, "-m", "qarena", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
