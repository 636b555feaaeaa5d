import pandas as pd
import pytest
from judges import cost_of, size_of
from pipeline import ROOT
from qiskit import qasm3

from qarena.config.built_in_tasks import TASKS
from qarena.tasks.loading import make_task

PUBLISHED = ROOT / "results/published"


@pytest.mark.parametrize("name", TASKS)
def test_qiskit_confirms_each_published_circuit(name):
    row = pd.read_csv(PUBLISHED / "shortest.csv", index_col="task").loc[name].to_dict()
    circuit, task = qasm3.load(PUBLISHED / f"circuits/{name}.qasm"), make_task(name, task_seed=row["seed"])
    error = cost_of(task.problem.instance(), circuit) - task.problem.minimum
    assert error == pytest.approx(row["error"], abs=1e-8)
    assert error <= task.threshold
    assert size_of(circuit).items() <= row.items()


def assert_the_best_of_six_is_chosen(study, sweep, means):
    by_base = means.groupby(lambda name: name.partition("+")[0])
    chosen = {}
    for agent, settings in study["agent_settings"].items():
        if own := [f"{key}={settings[key]}" for key in settings if key not in ("base", "environment", "fan")]:
            chosen[agent] = "+".join([agent, *own])
    assert by_base.idxmax().to_dict() == chosen
    assert set(by_base.size()) == {6}
    assert set(study["seeds"]).isdisjoint(sweep["seeds"])


def test_the_first_study_gives_each_agent_the_best_of_its_six_settings_on_other_seeds(config_of):
    means = pd.read_csv(PUBLISHED / "tuning.csv").groupby("agent")[["anytime", "policy"]].mean().mean(axis=1)
    assert_the_best_of_six_is_chosen(config_of("standard"), config_of("tuning"), means)


def test_the_second_study_does_so_on_other_tasks_too_with_its_own_share_of_noise(config_of):
    study, sweep = config_of("standard-2"), config_of("tuning-2")
    trials = pd.read_csv(PUBLISHED / "tuning-2.csv").groupby(["agent", "noise"])
    means = trials[["anytime", "policy"]].mean().mean(axis=1).unstack()
    weighted = (11 * means["none"] + 3 * means["paper"]) / 14
    assert_the_best_of_six_is_chosen(study, sweep, weighted.fillna(means["none"]))
    assert set(study["tasks"]).isdisjoint(sweep["tasks"])
