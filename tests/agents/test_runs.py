import numpy as np
import pandas as pd
import pytest
import torch
from judges import cost_of, depolarizing, size_of
from qiskit import qasm3
from searching import AGENTS, LEARNERS, search

from qarena.agents.budget import Budget
from qarena.circuits.circuit import RY, Circuit, Gate, as_array
from qarena.errors import InputError
from qarena.tasks.task import Evaluation
from qarena.workflow.experiment import Experiment

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_spends_exactly_its_budget_on_legal_actions(tmp_path, agent, device):
    summary, episodes, _ = search(tmp_path, "ghz3", agent, steps=1003, device=device)
    assert summary["steps"] == 1003
    assert summary["device"] == (device if agent in LEARNERS else "cpu")
    assert len(episodes["steps"]) > 50
    # An illegal action would cost a step and add no gate.
    assert episodes["steps"] == (episodes["gates"] if agent != "anneal" else [12] * (1003 // 12))


@pytest.mark.parametrize("agent", [agent for agent in AGENTS if agent != "a3c"])
@pytest.mark.slow
def test_the_same_seed_gives_the_same_records(tmp_path, agent):
    first, again, other = (search(tmp_path, "h2", agent, steps=700, seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first[1] != other[1]


@pytest.mark.parametrize(
    ("task", "noise", "agent"),
    [
        ("h2", "none", "ppo"),
        ("h2", "paper", "ddqn"),
        ("ghz3", "paper", "random"),
        ("vqsd2", "none", "a3c"),
        ("vqc3-teacher", "none", "anneal"),
        ("h2o-bohr", "paper", "anneal"),
    ],
)
def test_qiskit_confirms_the_row_from_best_qasm(tmp_path, task, noise, agent):
    row, _, qasm = search(tmp_path, task, agent, noise=noise, steps=300, seed=2)
    circuit, instance = qasm3.loads(qasm), pd.read_parquet(tmp_path / "instance.parquet")
    minimum = row["cost"] - row["error"]
    assert size_of(circuit).items() <= row.items()
    assert cost_of(
        instance, circuit, depolarizing(1e-3, 1e-4) if noise == "paper" else None
    ) == pytest.approx(row["cost"], abs=1e-10)
    assert cost_of(instance, circuit) - minimum == pytest.approx(row["noiseless_error"], abs=1e-10)


@pytest.mark.parametrize("agent", ["ddqn", "ppo", "a3c"])
def test_learners_take_both_options_for_angles(tmp_path, agent):
    environment = {"observe_angles": True, "proposed_angles": 3}
    _, episodes, _ = search(tmp_path, "vqsd2", agent, steps=600, environment=environment)
    assert episodes["steps"] == episodes["gates"] != []


def test_a_budget_in_episodes(tmp_path):
    assert search(tmp_path, "vqsd2", "ppo", steps=None, episodes=17)[1]["episode"] == list(range(17))


def test_an_agent_with_no_environment_has_episodes_too(tmp_path, monkeypatch):
    code = "from qarena.agents import Agent\nclass Idle(Agent):\n  advance = lambda s: s.search.evaluate([])"
    (tmp_path / "idle.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    assert search(tmp_path, "ghz3", "idle:Idle", steps=1000, episodes=3)[1]["total_steps"] == [12, 24, 36]


def test_a_run_too_short_for_an_episode_still_has_a_circuit(tmp_path):
    summary, episodes, _ = search(tmp_path, "h2", "ppo", steps=2)
    assert (summary["steps"], summary["success"], episodes["episode"]) == (2, False, [])


def test_which_circuit_a_run_keeps():
    budget, kept = Budget(0.1, steps=10, episodes=None), []
    wide, deep = [Gate(RY, 0), Gate(RY, 1)], [Gate(RY, 0)] * 2
    found = [
        (deep, 0.5),
        (deep * 3, 0.3),
        (deep * 4, 0.001),
        (deep, 0.09),
        (wide, 0.1),
        (wide, 0.05),
        (deep[:1], 0.2),
    ]
    for gates, error in found:
        budget.record(Evaluation(Circuit(2, as_array(gates), np.zeros(len(gates))), error, error))
        kept.append(budget.best.error)
    assert kept == [0.5, 0.3, 0.001, 0.09, 0.1, 0.05, 0.05]
    assert budget.first_success == 3


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA GPU")
def test_without_a_gpu_auto_falls_back_with_a_log_line_and_cuda_is_an_error(tmp_path, caplog):
    with caplog.at_level("INFO", "qarena"):
        assert search(tmp_path, "ghz3", "ppo", steps=10, device="auto")[0]["device"] == "cpu"
    assert "found no CUDA GPU" in caplog.text
    with pytest.raises(InputError, match="finds no CUDA GPU"):
        search(tmp_path, "ghz3", "ppo", steps=10, device="cuda")


@pytest.mark.parametrize("name", ["ddqn", "ppo"])
def test_a_few_updates_at_the_papers_network_size(config_of, name):
    from searching import agent_on

    settings = Experiment.parse(config_of("paper")).run("h2", "none", name, 0).agent_settings
    quick = {"learning_starts": 0} if name == "ddqn" else {"rollout_steps": 16, "epochs": 1}
    agent = agent_on("h2", name, **settings | quick)
    network = agent.model.q_net if name == "ddqn" else agent.model.policy
    before = torch.nn.utils.parameters_to_vector(network.parameters()).detach().clone()
    for _ in range(3):
        agent.advance()
    after = torch.nn.utils.parameters_to_vector(network.parameters())
    assert len(after) > 3_000_000
    assert after.isfinite().all()
    assert not torch.equal(before, after)
