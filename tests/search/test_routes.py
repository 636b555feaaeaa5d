"""The command, Python, `gym.make` and the workflow make the same task of the same arguments."""

import gymnasium as gym
import numpy as np
import pytest
import yaml
from pipeline import ROOT
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import DensityMatrix
from typer.testing import CliRunner

import qarena
from qarena.cli import app
from qarena.config.registry import SEARCH_ENVIRONMENTS, SearchEnvironment
from qarena.config.studies import published_runs_of
from qarena.envs.gate_episodes import GateEpisodes
from qarena.runs.records import read_settings
from qarena.runs.search import load_task
from qarena.storage.hashes import reached_code
from qarena.tasks.loading import make_task
from qarena.workflow.experiment import Experiment

LIH = "Li 0 0 0; H 0 0 1.6"


def chip():
    """Its first qubit is joined to no other of the first four."""
    return GenericBackendV2(6, coupling_map=[[0, 5], [1, 2], [2, 3], [3, 4], [4, 5]], seed=0)


def essence(task):
    settings = task.settings.model_dump(exclude={"objective"})
    return settings, task.environment, task.noise_settings, task.margin, task.problem.instance().to_dict()


@pytest.mark.parametrize(
    ("task", "noise", "options"),
    [
        ("ghz3", "none", {}),
        ("beh2-bohr", "paper", {}),
        ("h2", "backend", {"backend": f"{__name__}:chip"}),
        ("maxcut8", "none", {"max_gates": 20}),
        (LIH, "none", {}),
        ("H 0 0 0; H 0 0 1.1", "hardware", {}),
    ],
)
def test_every_route_makes_the_same_task(tmp_path, config_of, task, noise, options):
    flags = [text for key, value in options.items() for text in (f"--{key.replace('_', '-')}", str(value))]
    command = ["search", task, "--noise", noise, *flags, "--steps", "2", "--no-baselines", "--no-prune"]
    assert CliRunner().invoke(app, [*command, "--agent", "random", "--out", str(tmp_path)]).exit_code == 0
    name, own = ("mine", {"geometry": task}) if " " in task else (task, {})
    config = config_of(tasks=[name], task_settings={name: own | options}) | {"noise": [noise]}
    tasks = [
        load_task(read_settings(tmp_path / "summary.parquet")),
        load_task(Experiment.parse(config).run(name, noise, "ppo", 0)),
        gym.make("qarena/CircuitSearch-v0", task=task, noise=noise, **options).unwrapped.task,
        gym.make_vec("qarena/CircuitSearch-v0", num_envs=2, task=task, noise=noise, **options).task,
        qarena.search(task, noise=noise, steps=2, prune=False, **options).task,
        qarena.search(task, noise=noise, steps=2, prune=False, agent="random", **options).task,
    ]
    assert [essence(one) for one in tasks] == [essence(make_task(task, noise=noise, **options))] * 6


def test_a_backends_qubits_are_chosen_and_a_users_orbitals_adapted():
    assert set(make_task("h2", backend=chip()).settings.backend_qubits) != {0, 1, 2, 3}
    assert [make_task(task).settings.symmetry for task in (LIH, "lih6")] == [True, None]
    assert make_task(LIH, symmetry=False).settings.symmetry is False


def test_the_studys_settings_are_the_defaults_and_the_papers_config_keeps_the_papers(config_of):
    study, published = Experiment.parse(config_of("standard")), published_runs_of("standard")
    assert list(yaml.safe_load((ROOT / "config/standard.yaml").read_text())["environment_by_task"]) == [
        "lih6"
    ]
    assert {key: study.run(*key).config_hash for key in study.runs} == {
        key: run.config_hash for key, run in published.items()
    }
    paper = Experiment.parse(config_of("paper"))
    kept = {"reward": "auto", "episode_steps": None, "optimise_with_noise": None}
    for task, noise in paper.conditions:
        environment = paper.environment_of(task, noise)
        assert (environment.model_dump(include=set(kept)), environment.curriculum.margin) == (kept, 5e-4)


def test_a_stated_key_replaces_only_its_own_default():
    environment = make_task("beh2-bohr", noise="paper", episode_steps=9, curriculum={"period": 7}).environment
    assert (environment.episode_steps, environment.optimise_with_noise) == (9, False)
    assert (environment.curriculum.period, environment.curriculum.margin) == (7, 4e-3)


def test_a_resolved_config_gives_the_same_runs(config_of):
    own = {"mine": {"geometry": LIH, "active_orbitals": [1, 2, 5]}}
    noise = {"default": ["none", "paper"]}
    config = config_of(tasks=["ghz3", "h2", "beh2-bohr", "mine"], task_settings=own)
    experiment = Experiment.parse(config | {"noise": noise, "steps": 400})
    again = Experiment.parse(config_of(**experiment.resolved()))
    assert [again.run(*key) for key in again.runs] == [experiment.run(*key) for key in experiment.runs]


@pytest.mark.parametrize("rate", [1e-3, 1e-2])
def test_the_margin_follows_the_noise(rate):
    task = make_task("H 0 0 0; H 0 0 1.1", noise={"one_qubit": rate / 10, "two_qubit": rate})
    mixed = DensityMatrix(np.eye(16) / 16).expectation_value(task.operator).real - task.problem.minimum
    assert task.margin == pytest.approx(2 * rate * mixed)
    assert make_task("h2", noise={"two_qubit": rate}, curriculum={"margin": 0.3}).margin == 0.3
    assert make_task("h2", noise={"two_qubit": 1e-7}).margin == 5e-4


@pytest.mark.parametrize(
    ("geometry", "minimum"),
    [
        (
            "H 0 0 0; H 0.19330 0.19471 0.85716; H 0.38661 0.38942 1.71432; H 0.57991 0.58413 2.57148",
            -2.180317,
        ),
        (
            "C 0 0 0; H -0.25199 -0.88531 0.58279; H 0.71537 0.60749 0.55328; "
            "H 0.43911 -0.30333 -0.94979; H -0.90249 0.58115 -0.18629",
            -39.805558,
        ),
    ],
)
def test_a_nearly_symmetric_geometry_has_pyscfs_minimum(geometry, minimum):
    assert make_task(geometry).problem.minimum == pytest.approx(minimum, abs=1e-6)


class OneQubitGates(GateEpisodes):
    def observe(self):
        observations = super().observe()
        self.masks[:, : len(self.task.edges)] = False
        return observations


@pytest.mark.parametrize("agent", ["random", "ppo"])
def test_an_environment_is_one_line_of_the_registry(monkeypatch, agent):
    monkeypatch.setitem(
        SEARCH_ENVIRONMENTS, "Product", SearchEnvironment(f"{__name__}:OneQubitGates", max_gates=9)
    )
    result = qarena.search("h2", env="Product", agent=agent, steps=300, prune=False, device="cpu")
    assert (result.cx, result.task.max_gates) == (0, 9)


@pytest.mark.parametrize(("name", "task"), [("CircuitSearch", "beh2"), ("CircuitGrowth", "h4")])
def test_an_environment_goes_back_to_a_snapshot(name, task):
    env = gym.make(f"qarena/{name}-v0", task=task).unwrapped
    env.reset(seed=0)

    def play(steps):
        outcomes = [env.step(np.flatnonzero(env.action_masks())[-1]) for _ in range(steps)]
        return [(observation.tolist(), *rest) for observation, *rest in outcomes], env.episodes.returns[0]

    (*_, (observation, *_)), _ = play(2)
    snapshot, onward = env.state(), play(3)
    for _ in range(2):
        assert env.restore(snapshot).tolist() == observation
        assert play(3) == onward


def test_another_environments_code_is_no_part_of_a_runs(config_of):
    reached = reached_code(*Experiment.parse(config_of()).run("h2", "none", "ppo", 0).code)
    assert "qarena.envs.gate_episodes.GateEpisodes" in reached
    assert [name for name in reached if "growth.episodes" in name or "_ENVIRONMENTS" in name] == []
