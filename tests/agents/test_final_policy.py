import pandas as pd
import pytest
from judges import cost_of, depolarizing, size_of
from qiskit import qasm3
from searching import search

from qarena.errors import InputError
from qarena.workflow.experiment import Experiment


@pytest.mark.slow
def test_the_final_policys_circuits_are_what_qiskit_finds_and_cost_no_step(tmp_path):
    summary, _, _ = search(tmp_path, "h2", "random", steps=2000, noise="paper")
    played, instance = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("final", "instance"))
    assert (summary["steps"], len(played)) == (2000, 11)
    for row in played.to_dict("records"):
        circuit = qasm3.loads(row["qasm"])
        energy = cost_of(instance, circuit, depolarizing(1e-3, 1e-4))
        assert energy + 1.13726334 == pytest.approx(row["error"], abs=1e-8)
        assert size_of(circuit).items() <= row.items()
    assert (
        played["gates"].median() < 40
    )  # where noise spoils an episode, its best circuit comes before its end


@pytest.mark.parametrize(
    ("agent", "steps", "episodes"), [("random", 100, 2), ("random", 40, 0), ("anneal", 600, 0)]
)
def test_a_short_run_plays_few_episodes_and_an_agent_without_a_policy_none(tmp_path, agent, steps, episodes):
    search(tmp_path, "ghz3", agent, steps=steps)
    assert sum(len(pd.read_parquet(file)) for file in tmp_path.glob("final.parquet")) == episodes


def test_episode_steps_ends_episodes_and_the_reward_success_pays_nothing_else(tmp_path):
    environment = {"episode_steps": 9, "reward": "success"}
    _, episodes, _ = search(tmp_path, "vqsd2", "random", steps=400, environment=environment)
    assert set(zip(episodes["success"], episodes["reward"], strict=True)) == {(True, 5.0), (False, 0.0)}
    assert {steps for steps, won in zip(episodes["steps"], episodes["success"], strict=True) if not won} == {
        9
    }


def test_a_task_takes_its_own_environment_and_number_of_seeds(config_of):
    by_task = {"h2/paper": {"curriculum": {"margin": 0.004}}}
    changes = {"seeds": [4, 5, 6], "max_seeds": {"ghz3": 1}, "environment": {"illegal_penalty": 2}}
    experiment = Experiment.parse(config_of(tasks=["h2", "ghz3"], environment_by_task=by_task, **changes))
    noisy, plain = (experiment.run("h2", noise, "ppo", 4).environment for noise in ("paper", "none"))
    assert (noisy.curriculum.margin, noisy.illegal_penalty, plain.curriculum.margin) == (0.004, 2, 5e-4)
    assert {(task, seed) for task, _, _, seed in experiment.runs} == {
        ("ghz3", 4),
        ("h2", 4),
        ("h2", 5),
        ("h2", 6),
    }
    with pytest.raises(InputError, match=r"environment_by_task\.h4: unknown key 'margin'"):
        Experiment.parse(config_of(environment_by_task={"h4": {"margin": 1}}))
