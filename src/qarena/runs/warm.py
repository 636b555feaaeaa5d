"""Compile and load what training jobs use, before any starts: `python -m qarena.runs.warm`."""

import gc
import importlib
import sys
from pathlib import Path

from qarena.config.agents import AGENTS, agent_path
from qarena.runs.api import search
from qarena.storage.hashes import code_hash
from qarena.storage.syntax_tree import syntax_tree


def load_libraries() -> None:
    """Everything that is safe to have before a fork."""
    if not any(Path(__file__).parents[1].glob("simulation/__pycache__/*.nbi")):
        print("Compiling the simulators, which takes about a minute, once.", file=sys.stderr)
    for module in [
        *(agent_path(name)[0] for name in AGENTS),
        "qarena.runs.chemistry.job",
        "qarena.runs.progress",
    ]:
        importlib.import_module(module)
        code_hash(module)
    for task, agent in (("ghz3", "random"), ("vqsd2", "random"), ("ising3", "grow")):
        search(task, agent=agent, steps=20, progress=False)


def compile_learners() -> None:
    """Fill Numba's cache with the learners' kernels, so that no run's time includes compiling them."""
    search("ghz3", agent="dqn", steps=20, device="cpu", progress=False, agent_settings={"learning_starts": 0})


def compile_baselines() -> None:
    """The same for the baselines, whose time limit would otherwise go on compiling."""
    from qarena.runs.comparison import compare
    from qarena.tasks.loading import make_task

    compare(make_task("h2"))
    compare(make_task("maxcut8", qubits=4))


if __name__ == "__main__":
    gc.set_threshold(200_000)  # or collecting takes a quarter of the time
    for file in Path(__file__).parents[1].rglob("*.py"):
        syntax_tree(file)
    load_libraries()
    compile_learners()
    compile_baselines()
