"""What users do to the built-in agents, and with the run's own objects."""

import os
import pickle
import signal

import gymnasium as gym
import numpy as np
import pytest
import torch
from searching import agent_on, records, search, settings_of
from stable_baselines3 import PPO

import qarena
from qarena.agents import Agent
from qarena.circuits.circuit import CX, RY, Gate
from qarena.runs import checkpointer
from qarena.runs import search as runs
from qarena.tasks.loading import make_task

CHANGES = {
    "ent_coef": lambda model: setattr(model, "ent_coef", 1.0),
    "target_kl": lambda model: setattr(model, "target_kl", 1e-9),
    "weight_decay": lambda model: model.policy.optimizer.param_groups[0].update(weight_decay=1.0),
}


def table_after(change):
    agent = agent_on("h2", "ppo")
    table = agent.model.policy.features_extractor.cells.weight
    before, kept = table.detach().clone(), change(agent.model)
    agent.advance()
    return table.detach() - before, kept


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_to_the_model_changes_its_training(name):
    changed = table_after(CHANGES[name])[0]
    assert changed.any()
    assert (changed - table_after(lambda model: None)[0]).abs().max() > 1e-3


def test_a_frozen_table_stays_and_one_under_a_new_optimiser_moves():
    def swap(model):
        old, model.policy.optimizer = model.policy.optimizer, torch.optim.SGD(model.policy.parameters(), 0.1)
        return old

    assert not table_after(lambda model: model.policy.features_extractor.cells.requires_grad_(False))[0].any()
    assert table_after(swap)[0].any()


@pytest.mark.parametrize("name", ["ppo", "a2c"])
def test_a_model_is_saved_and_loaded_by_the_library(tmp_path, name):
    agent = agent_on("h2", name)
    agent.advance()
    agent.model.save(tmp_path / "model.zip")
    loaded = type(agent.model).load(tmp_path / "model.zip")
    torch.testing.assert_close(loaded.policy.state_dict(), agent.model.policy.state_dict())


def test_a_finished_runs_ledger_can_leave_its_process(tmp_path):
    run = settings_of("ghz3", "random", steps=30)
    assert pickle.loads(pickle.dumps(runs.run_search(run, runs.load_task(run), tmp_path))).steps == 30


def test_a_slow_rollout_of_a_built_in_learner_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setitem(checkpointer._PATIENCE, signal.SIGINT, -1)
    monkeypatch.setattr(runs, "REPORT_SECONDS", 0)
    run = settings_of("h2", "ppo", steps=10_000)
    with pytest.raises(checkpointer.Interrupted, match="will resume"):
        runs.run_search(
            run,
            runs.load_task(run),
            tmp_path,
            report=lambda budget: budget.steps == 5 and os.kill(os.getpid(), signal.SIGINT),
        )


def test_an_agent_on_a_vector_environment_resumes_across_an_autoreset(tmp_path, monkeypatch):
    (tmp_path / "lockstep.py").write_text("""from qarena.agents import Agent
class Lockstep(Agent):
    def __init__(self, search, settings):
        super().__init__(search, settings)
        self.envs = search.make_vec(2)
    def advance(self):
        self.envs.step(self.envs.action_masks().argmax(axis=1))
    state = lambda self: {}
    schedule = lambda self: None
""")
    monkeypatch.syspath_prepend(tmp_path)
    for steps in (24, 60):
        run = settings_of("ghz3", "lockstep:Lockstep", steps=steps)
        runs.run_search(run, runs.load_task(run), tmp_path / "a", keep_checkpoint=True)
    assert records(tmp_path / "a") == search(tmp_path / "b", "ghz3", "lockstep:Lockstep", steps=60)


def test_the_budgets_end_stops_no_training_on_another_environment():
    class Twice(Agent):
        def advance(self):
            for env, steps in ((self.search.make_env(), 10**9), (gym.make("CartPole-v1"), 64)):
                Twice.steps = PPO("MlpPolicy", env, n_steps=64).learn(steps).num_timesteps

    assert (qarena.search("ghz3", agent=Twice, steps=50).steps, Twice.steps) == (50, 64)


def test_gates_go_behind_the_start_even_if_they_begin_like_it(tmp_path):
    (tmp_path / "start.qasm").write_text('OPENQASM 3.0; include "stdgates.inc"; qubit[4] q; ry(0.3) q[0];')
    task = make_task("h2", start=tmp_path / "start.qasm", optimiser="none")
    np.testing.assert_array_equal(task.evaluate([Gate(RY, 0), Gate(CX, 0, 1)]).circuit.angles, [0.3, 0, 0])
