"""The steps that `anneal` takes to reach the shortest circuits known, for each seed."""

from qarena.agents import Search
from qarena.agents.ledger import Ledger
from qarena.runs.search import make_agent
from qarena.tasks.loading import make_task

GATES = {"h2": 5, "beh2-bohr": 7, "h2o-bohr": 7, "lih6": 14}
BUDGET = 300_000


def steps_to(gates: int, name: str, seed: int) -> str:
    task = make_task(name, task_seed=seed)
    ledger = Ledger(task.threshold, steps=BUDGET, episodes=None)
    agent = make_agent("anneal", Search(task, ledger, seed=seed), {})
    while ledger.progress < 1:
        agent.advance()
        if ledger.first_success and len(ledger.best.circuit) <= gates:
            return f"{ledger.steps:,}"
    return f"missed ({len(ledger.best.circuit)} gates, error {ledger.best.error:.1e})"


for name, gates in GATES.items():
    print(f"{name}, {gates} gates:", "; ".join(steps_to(gates, name, seed) for seed in range(5)), flush=True)
