import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from qiskit.quantum_info import SparsePauliOp
from searching import agent_on

import qarena
from qarena.agents.budget import Budget
from qarena.analysis.search.ranking import ranking_table
from qarena.analysis.search.summaries import best_first
from qarena.baselines.pruning import prune
from qarena.circuits.circuit import CX, RX, RY, Gate
from qarena.circuits.objectives import OBJECTIVES
from qarena.config.ranking import RankingSettings
from qarena.errors import InputError
from qarena.tasks.loading import make_task
from qarena.tasks.task import Evaluation

# Each is the shortest by its own objective: 3 gates, no CX, and depth 2.
SHORTEST = {
    "gates": [Gate(RY, 0), Gate(CX, 0, 1), Gate(CX, 1, 2)],
    "cx": [Gate(RY, 0), Gate(RX, 0), Gate(RY, 0), Gate(RX, 0), Gate(RY, 0)],
    "depth": [Gate(RY, 0), Gate(RY, 1), Gate(RY, 2), Gate(CX, 0, 1)],
}


@pytest.mark.parametrize("name", OBJECTIVES)
def test_the_ledger_annealing_and_the_tables_agree_on_the_shortest(name):
    task = make_task("h2", objective=name)
    found = {key: Evaluation(task.circuit(gates), 1e-4, 1e-4) for key, gates in SHORTEST.items()}
    budget = Budget(task.threshold, steps=9, episodes=None, objective=task.objective)
    for evaluation in found.values():
        budget.record(evaluation)
    assert budget.best is found[name]
    assert min(found.values(), key=agent_on(task, "anneal").objective) is found[name]

    runs = pd.DataFrame([{"agent": key} | one.circuit.size._asdict() for key, one in found.items()])
    runs = runs.assign(task="h2", noise="none", error=1e-4, success=True, threshold=1e-3, objective=name)
    assert best_first(runs)["agent"].iloc[0] == name
    assert ranking_table(runs, RankingSettings(weights=(0.5, 0.4, 0.1, 0)))["agent"].iloc[0] == name


def test_pruning_drops_first_what_the_objective_counts():
    """Either the CX or the last rotation can set qubit 1."""
    gates, angles = [Gate(RY, 0), Gate(CX, 0, 1), Gate(RY, 1)], [np.pi, 0, 0]
    for name, cx in (("gates", 1), ("cx", 0)):
        task = make_task(SparsePauliOp(["IZ", "ZI"]), objective=name)
        assert prune(task, task.circuit(gates, angles)).circuit.size[:2] == (2, cx)


@pytest.mark.parametrize(
    ("options", "actions", "charges"),
    [
        ({}, [13, 16, 0], [0, 0, 0]),
        ({"objective": "cx"}, [13, 16, 0], [0, 0, 0.1]),
        ({"objective": "depth", "size_penalty": 0.5}, [13, 16, 0], [0.5, 0, 0.5]),
        ({"gate_set": ["fan3"]}, [0], [0.2]),
    ],
)
def test_a_step_pays_for_what_it_adds_to_the_objective(options, actions, charges):
    charged, free = (
        gym.make("qarena/CircuitSearch-v0", **options | more).unwrapped for more in ({}, {"size_penalty": 0})
    )
    assert [free.step(a)[1] - charged.step(a)[1] for a in actions] == pytest.approx(charges)


@pytest.mark.slow
def test_annealing_follows_the_objective():
    results = {
        name: qarena.search("ghz3", qubits=4, objective=name, steps=20_000, prune=False)
        for name in ("gates", "depth")
    }
    assert (results["gates"].gates, results["depth"].depth) == (4, 3)


def test_a_users_reward_by_import_path_or_as_a_function(tmp_path, monkeypatch):
    (tmp_path / "pay.py").write_text("def thrifty(step):\n  return step.reward - 10 * step.size.cx")
    monkeypatch.syspath_prepend(tmp_path)
    for reward, expected in (("pay:thrifty", -10), (lambda step: step.size_before.gates + 7, 7)):
        assert gym.make("qarena/CircuitSearch-v0", reward=reward).unwrapped.step(0)[1] == expected
        assert (
            gym.make_vec("qarena/CircuitSearch-v0", 2, reward=reward).step([0, 1])[1].tolist()
            == [expected] * 2
        )


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        ("absent:f", "cannot be imported"),
        ("math:pi", "is no function"),
        ("improve", "nearest is 'improvement'"),
        (lambda step: None, "finite number"),
    ],
    ids=["absent", "number", "misspelt", "none"],
)
def test_a_bad_reward_is_refused(reward, message):
    with pytest.raises(InputError, match=message):
        gym.make("qarena/CircuitSearch-v0", reward=reward).unwrapped.step(0)
