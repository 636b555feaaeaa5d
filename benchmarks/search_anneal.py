"""The steps that `anneal` takes to reach the shortest circuits known, for each seed."""

from qarena.agents import Search
from qarena.agents.budget import Budget
from qarena.runs.search import make_agent
from qarena.tasks.loading import make_task

GATES = {"h2": 5, "beh2-bohr": 7, "h2o-bohr": 7, "lih6": 14}
BUDGET = 300_000


def steps_to(gates: int, name: str, seed: int) -> str:
    task = make_task(name, task_seed=seed)
    budget = Budget(task.threshold, steps=BUDGET, episodes=None)
    agent = make_agent("anneal", Search(task, budget, seed=seed), {})
    while budget.progress < 1:
        agent.advance()
        if budget.first_success and len(budget.best.circuit) <= gates:
            return f"{budget.steps:,}"
    return f"missed ({len(budget.best.circuit)} gates, error {budget.best.error:.1e})"


for name, gates in GATES.items():
    print(f"{name}, {gates} gates:", "; ".join(steps_to(gates, name, seed) for seed in range(5)), flush=True)
