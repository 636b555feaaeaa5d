"""Stored files of version 1. The files in version1/ were written by commit ce42923."""

import functools
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import searching
import torch
from searching import agent_on, records

import qarena
from qarena.analysis.search.collect import collect
from qarena.config.chemistry import ChemistryExperiment
from qarena.runs import search as runs
from qarena.runs.chemistry.job import run_experiment
from qarena.runs.folder import as_it_began
from qarena.storage.checkpoint import read_checkpoint
from qarena.storage.parquet import read_metadata, read_table, write_table

STORED = Path(__file__).parent / "version1"
LEARNERS = ["ppo", "tppo", "a2c", "a3c", "ddqn", "dueling-dqn", "dqn-rank"]
# The reward that ghz3 then had by default.
search, settings_of = (
    functools.partial(function, environment={"reward": "auto"})
    for function in (searching.search, searching.settings_of)
)


def settings_for(agent):
    small = {"width": 4, "environments": 2} if agent in LEARNERS else {}
    return {"steps": 600} | small | ({"buffer_size": 64, "learning_starts": 16} if "dqn" in agent else {})


def with_checkpoint(folder, name):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(STORED / f"{name}.npz", folder / "checkpoint.npz")
    stored = read_checkpoint(folder / "checkpoint.npz")
    assert stored.format_version == 1
    return stored.state


def test_the_random_controls_checkpoint_resumes_to_the_records_of_a_run_left_alone(tmp_path, caplog):
    with_checkpoint(tmp_path / "a", "random")
    with caplog.at_level("INFO", "qarena"):
        summary, episodes, _ = search(tmp_path / "a", "ghz3", "random", steps=600)
    assert "resumed at step 201" in caplog.text
    whole, whole_episodes, _ = search(tmp_path / "b", "ghz3", "random", steps=600)
    assert (episodes["depth"], summary["gates"]) == (whole_episodes["depth"], whole["gates"])
    assert np.isnan(read_table(tmp_path / "a/summary.parquet")["cpu_seconds"][0])  # unknown, and not made up


def test_annealing_goes_on_from_its_circuit_also_where_grow_is_now_the_default(tmp_path):
    stored = with_checkpoint(tmp_path, "anneal")
    run = settings_of("ghz3", "anneal", steps=600)
    assert as_it_began(searching.settings_of("ghz3", "grow", steps=600), ["steps"], tmp_path) == run
    other = settings_of("ghz3", "grow", steps=601)
    assert as_it_began(other, ["steps"], tmp_path) == other
    agent = agent_on("ghz3", "anneal")
    agent.restore(stored["agent"])
    assert [list(gate) for gate, _ in agent.layout] == stored["agent"]["circuit"]["gates"].tolist() != []
    summary, episodes, _ = search(tmp_path, "ghz3", "anneal", steps=600)
    assert (summary["steps"], episodes["error"][:16]) == (
        600,
        stored["search"]["ledger"]["episodes"][:, 2].tolist(),
    )


@pytest.mark.parametrize("agent", LEARNERS)
def test_a_learners_checkpoint_opens_whole_and_resumes(tmp_path, agent):
    stored = with_checkpoint(tmp_path, agent)
    run = settings_of("ghz3", agent, **settings_for(agent))
    learner = runs.make_agent(
        agent, runs.new_search(runs.load_task(run), seed=0, device="cpu", steps=600), run.agent_settings
    )
    learner.restore(stored["agent"])
    policy = learner.network if agent == "a3c" else learner.model.policy
    torch.testing.assert_close(policy.state_dict(), stored["agent"]["network"], rtol=0, atol=0)
    torch.testing.assert_close(
        policy.optimizer.state_dict()["state"], stored["agent"]["optimiser"]["state"], rtol=0, atol=0
    )
    if "dqn" in agent:
        replay = learner.model.replay_buffer
        assert (replay.pos, replay.full) == (stored["agent"]["replay"]["position"], True)
        for name in replay.arrays:
            np.testing.assert_array_equal(getattr(replay, name), stored["agent"]["replay"][name])

    summary, episodes, _ = search(tmp_path, "ghz3", agent, **settings_for(agent))
    before = stored["search"]["ledger"]["episodes"]
    assert summary["steps"] == 600
    assert len(episodes["reward"]) > len(before) > 10
    assert episodes["reward"][: len(before)] == before[:, 6].tolist()
    assert not list(tmp_path.glob("checkpoint*"))
    final = qarena.load_policy(tmp_path)._state
    assert not any(
        torch.equal(final[name], old)
        for name, old in stored["agent"]["network"].items()
        if name in final and "cells" in name
    )


def test_a_checkpoint_of_other_settings_is_still_set_aside(tmp_path):
    with_checkpoint(tmp_path, "random")
    assert search(tmp_path, "ghz3", "random", steps=600, seed=1) == search(
        tmp_path / "b", "ghz3", "random", steps=600, seed=1
    )
    assert (tmp_path / "checkpoint.npz.unusable1").exists()


@pytest.mark.slow
def test_the_command_finds_a_checkpoint_in_the_folder_that_it_used_to_name(tmp_path):
    from searching import qarena as command

    folder = tmp_path / f"results/search/ghz3-random-{read_checkpoint(STORED / 'random.npz').config_hash[:8]}"
    with_checkpoint(folder, "random")
    assert (
        "resumed at step 201"
        in command("search", "ghz3", "--agent", "random", "--steps", 600, cwd=tmp_path).stderr
    )
    assert records(folder)[0]["steps"] == 600


def test_a_chemistry_checkpoint_resumes(tmp_path, caplog):
    stored = with_checkpoint(tmp_path, "chemistry")
    network = {"net_arch": [4], "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    small = {"steps": 64, "parallel_envs": 2, "rollouts": 1, "controls": []}
    small["hyperparameters"] = {"ppo": {"n_steps": 8, "batch_size": 16, "policy_kwargs": network}}
    with caplog.at_level("INFO", "qarena"):
        run_experiment(ChemistryExperiment.parse({"environment": "Dissociation"} | small), 0, tmp_path)
    assert stored["training"]["learner"]["model"]["num_timesteps"] == 32
    assert "resumed energy_drop at step 32" in caplog.text
    assert read_table(tmp_path / "summary.parquet")["steps"].tolist() == [64]


def test_a_summary_without_the_newer_columns_enters_the_tables(tmp_path):
    config_hash = search(tmp_path, "ghz3", "random", steps=100)[0]["config_hash"]
    file = tmp_path / "summary.parquet"
    newer = ["objective", "base", "agent_settings", "best_step", "cpu_seconds"]
    write_table(read_table(file).drop(columns=newer), file, metadata=read_metadata(file))
    (row,) = collect({str(tmp_path): config_hash}, allow_missing=False)[0].to_dict("records")
    assert (row["objective"], row["base"], pd.isna(row["cpu_seconds"])) == ("gates", "random", True)
