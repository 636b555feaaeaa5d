"""Each rival on a task from its paper, and `random` beside those that learn: results/published/rivals.csv.

Each search is kept in build/rivals/, so an interrupted benchmark goes on.
"""

import contextlib
import json

import pandas as pd
from measure import ROOT

from qarena.config.agents import CONTROLS, agent_path
from qarena.runs.api import until_interrupted
from qarena.runs.records import describe
from qarena.runs.search import make_agent, new_search, spend_budget
from qarena.storage.atomic import write_text
from qarena.storage.hashes import code_hash, settings_hash
from qarena.tasks.loading import make_task

SEEDS = range(5)
EXCITATIONS = {"start": "hartree-fock", "gate_set": ["givens", "double-excitation"], "max_gates": 300}
CHECKS = {
    "crlqas": ({"task": "lih4"}, 40_000, {}),
    "tensorrl": ({"task": "beh2-bohr"}, 20_000, {}),
    "gqe": (
        {"task": "H 0 0 0; H 0 0 1.5"} | EXCITATIONS,
        100,
        {"fixed_angles": 4, "largest_angle": 0.4, "length": 2.5, "gate_cost": 0.002},
    ),
    "dqas": (
        {"task": "ghz3", "gate_set": ["ry", "cx"], "threshold": 1e-4},
        2000,
        {"length": 4 / 3, "gate_cost": 0.05},
    ),
    "evolve": (
        {"task": "Li 0 0 0; H 0 0 1.6", "frozen_core": False, "objective": "cx"}
        | {"start": "hartree-fock", "gate_set": ["ry", "cx"], "max_gates": 80},
        50_000,
        {},
    ),
    "mcts": ({"task": "H 0 0 0; H 0 0 0.7", "coupling": "line", "max_gates": 30, "max_cx": 15}, 30_000, {}),
}
"""By rival: the task, the steps, and the settings that are not its defaults."""


def search(agent, options, steps, settings, seed):
    task = make_task(**options, seed=seed)
    run = new_search(task, seed=seed, device="cpu", steps=steps)
    budget = run.ledger
    with contextlib.closing(make_agent(agent, run, settings)) as searcher, until_interrupted(budget) as stop:
        spend_budget(searcher, stop)
    if not run.finished:
        raise KeyboardInterrupt
    row = {"agent": agent, "seed": seed, "qubits": task.qubits, "steps": steps}
    row |= {"simulations": budget.simulations, "cpu_seconds": round(budget.cpu_seconds, 1)}
    found = describe(budget.best, task)
    return row | {key: found[key] for key in ("success", "error", "gates", "cx", "depth")}


def kept(agent, *arguments):
    code = code_hash(".".join(agent_path(agent)), "qarena.runs.search.spend_budget", "qarena.tasks.loading")
    file = ROOT / "build" / "rivals" / f"{settings_hash([code, agent, *arguments])}.json"
    if not file.exists():
        write_text(file, json.dumps(search(agent, *arguments), default=lambda value: value.item()))
    return json.loads(file.read_text())


if __name__ == "__main__":
    rows = []
    for rival, (options, steps, settings) in CHECKS.items():
        for agent, own in ({rival: settings} | ({} if rival in CONTROLS else {"random": {}})).items():
            for seed in SEEDS:
                rows.append({"rival": rival} | kept(agent, options, steps, own, seed))
                print(*rows[-1].values(), flush=True)
    table = pd.DataFrame(rows).to_csv(index=False, float_format="%.6g")
    write_text(ROOT / "results" / "published" / "rivals.csv", table)
