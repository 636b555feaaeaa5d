import numpy as np
import pandas as pd
import pytest
from qiskit import qasm3
from qiskit.quantum_info import Statevector
from searching import LEARNERS, records, settings_of

import qarena
from qarena.agents import Agent
from qarena.errors import InputError
from qarena.runs.checkpointer import Interrupted
from qarena.runs.search import load_task, run_search
from qarena.tasks.loading import make_task
from qarena.tasks.settings import task_settings

FAMILY = {"train": ["ising4", "heisenberg4"], "test": ["h2"], "test_steps": 60}


def train(folder, agent, *, steps=200, growth=FAMILY, report=lambda budget: None, **settings):
    task = task_settings("h4", {"objective": "cx", "growth": growth})
    run = settings_of("h4", agent, steps=steps, **settings).model_copy(update={"task_settings": task})
    run_search(run, load_task(run), folder, device="cpu", report=report, checkpoint_seconds=0)
    return pd.read_parquet(folder / "tests.parquet").set_index("problem")


@pytest.mark.slow
@pytest.mark.parametrize("agent", [*LEARNERS, "random", "greedy", "grow"])
def test_each_agent_trains_on_a_family_and_is_tested_on_others(agent, tmp_path):
    early = {"learning_starts": 20} if "dqn" in agent else {"rollout_steps": 8} if agent in LEARNERS else {}
    tests = train(tmp_path, agent, **early)
    summary, _, qasm = records(tmp_path)
    assert tests["steps"].to_dict() == {"h4": 60, "h2": 60}
    assert (summary["cx"], qasm) == (tests["cx"]["h4"], tests["qasm"]["h4"])
    assert summary["steps"] == (200 if agent in LEARNERS else 0)
    for name, row in tests.iterrows():
        energy = Statevector(qasm3.loads(row["qasm"])).expectation_value(make_task(name).operator)
        assert energy == pytest.approx(row["cost"], abs=1e-9)
    if agent in LEARNERS:
        (result,) = qarena.load_policy(tmp_path).sample("lih6", episodes=1)
        assert result.circuit.num_qubits == 6
        assert Statevector(result.circuit).expectation_value(result.operator) == pytest.approx(result.cost)


@pytest.mark.slow
def test_ppo_learns_what_serves_on_a_problem_that_it_never_saw(tmp_path):
    growth = {"train": ["H 0 0 0; H 0 0 1; H 0 0 2; H 0 0 3"], "test_steps": 1}
    train(tmp_path / "before", "ppo", steps=1, growth=growth, width=32)
    train(
        tmp_path / "after", "ppo", steps=4000, growth=growth, width=32, rollout_steps=16, learning_rate=3e-3
    )
    before, after = (
        np.mean([result.cx for result in qarena.load_policy(tmp_path / name).sample("lih12", episodes=20)])
        for name in ("before", "after")
    )
    assert after < 0.7 * before


@pytest.mark.parametrize(
    ("agent", "growth"), [("greedy", {"test": ["h2"], "test_steps": 60}), ("a2c", FAMILY)]
)
@pytest.mark.slow
def test_a_resumed_run_ends_as_one_left_alone(agent, growth, tmp_path, monkeypatch):
    def stop(budget):
        if budget.steps > 100:
            raise Interrupted("stopped")

    monkeypatch.setattr("qarena.runs.search.REPORT_SECONDS", 0)
    train(tmp_path / "alone", agent, growth=growth)
    with pytest.raises(Interrupted):
        train(tmp_path / "resumed", agent, growth=growth, report=stop)
    assert (tmp_path / "resumed/checkpoint.npz").exists()
    train(tmp_path / "resumed", agent, growth=growth)
    assert records(tmp_path / "resumed") == records(tmp_path / "alone")


class First(Agent):
    def advance(self):
        env = self.search.make_env()
        while not env.step(0)[2]:
            pass


class Peeking(First):
    def advance(self):
        self.search.evaluate([])

    def action_chances(self, observations):
        return observations[:, -16:]


def test_a_users_agent_plays_growth_moves():
    assert qarena.search("h2", agent=First, growth=True, steps=5).success


@pytest.mark.parametrize(
    ("agent", "growth", "message"),
    [
        (First, {"train": ["h2"]}, "First needs the method action_chances"),
        (Peeking, {"train": ["h2"]}, "held out from training"),
        ("greedy", {"train": ["h2", "h4"]}, "the task itself is trained on"),
        ("greedy", {"train": ["h2"], "test": ["lih4", "h2"]}, "h2 is trained on"),
        ("greedy", None, "needs `growth: true`"),
    ],
)
def test_a_test_that_would_not_be_one_is_refused(agent, growth, message):
    with pytest.raises(InputError, match=message):
        qarena.search("h4", agent=agent, growth=growth, steps=5)
