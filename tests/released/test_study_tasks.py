"""The published runs stand in for today's, so today's code must still pose their tasks.

study_episodes.jsonl has what qarena 0.1 paid for the gates of a solution, and for random ones.
Rounding picks the angle of a rotation that has no effect yet, so it differs between processors. In these
episodes no error depends on such an angle: check that for any that you add.
"""

import json
from pathlib import Path

import pytest
from pipeline import ROOT
from qiskit import qasm3

from qarena.circuits.circuit import Circuit
from qarena.envs.circuit_search import CircuitSearchEnv
from qarena.runs.search import load_task
from qarena.storage.parquet import read_table
from qarena.storage.yaml import read_yaml
from qarena.workflow.experiment import Experiment

PUBLISHED = ROOT / "results/published"
EPISODES = list(map(json.loads, Path(__file__).with_name("study_episodes.jsonl").read_text().splitlines()))


@pytest.fixture(scope="module")
def study(config_of):
    return Experiment.parse(config_of() | read_yaml(PUBLISHED / "study.yaml"))


def test_every_task_has_an_episode(study):
    assert {(episode["task"], episode["noise"]) for episode in EPISODES} == set(study.conditions)


@pytest.mark.parametrize("episode", EPISODES, ids=lambda episode: "{task}/{noise}".format_map(episode))
def test_the_same_actions_earn_the_same_rewards_and_errors(study, episode):
    env = CircuitSearchEnv(load_task(study.run(episode["task"], episode["noise"], "random", episode["seed"])))
    env.reset(seed=0)
    steps = [env.step(action) for action in episode["actions"]]
    assert [step[1] for step in steps] == pytest.approx(episode["rewards"], abs=1e-4)
    assert [step[4]["error"] for step in steps] == pytest.approx(episode["errors"], abs=1e-6)


def test_each_agents_published_circuits_have_their_published_errors(study):
    runs, circuits = (read_table(PUBLISHED / f"{name}.parquet") for name in ("runs", "circuits"))
    rows = runs.merge(circuits.query("problem == ''")).query("seed == 0")
    for (name, noise), group in rows.groupby(["task", "noise"]):
        task = load_task(study.run(name, noise, "random", 0))
        errors = [task.score(Circuit.from_qiskit(qasm3.loads(text))).error for text in group["qasm"]]
        assert errors == pytest.approx(group["error"].tolist(), abs=1e-8), (name, noise)
