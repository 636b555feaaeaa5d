"""The published reference study, and the first one."""

import itertools

import numpy as np
import pytest
from judges import cost_of, depolarizing, size_of
from qiskit import qasm3

from qarena.analysis.search.aggregate import by_seed
from qarena.analysis.search.measures import qualities
from qarena.analysis.search.published import read_study
from qarena.analysis.search.quality import HEADLINE, RUN
from qarena.analysis.search.significance import compare_all
from qarena.config.studies import REFERENCE_STUDY, study_folder, with_reference
from qarena.storage.parquet import read_table
from qarena.tasks.loading import make_task
from qarena.workflow.experiment import Experiment


def published(study, name):
    return read_table(study_folder(study) / f"{name}.parquet")


@pytest.mark.parametrize(
    ("study", "config"), [(REFERENCE_STUDY, "config"), ("standard", "config"), ("standard", "standard")]
)
def test_it_has_every_run_of_its_config_so_joining_it_trains_nothing(config_of, study, config):
    given = {"reference": study}
    settings = config_of(config, **given)
    joined = Experiment.parse(with_reference(settings, given if config == "config" else settings))
    assert joined.runs == []
    assert joined.published_runs == Experiment.parse(config_of(study)).runs
    assert set(joined.published_runs) == set(published(study, "runs")[RUN].itertuples(index=False))


@pytest.mark.parametrize("study", [REFERENCE_STUDY, "standard"])
def test_qiskit_confirms_a_circuit_of_each_task(study):
    runs = published(study, "runs").merge(published(study, "circuits").query("problem == ''")[[*RUN, "qasm"]])
    for row in runs[~runs["held_out"]].groupby(["task", "noise"]).sample(random_state=0).to_dict("records"):
        circuit, problem = qasm3.loads(row["qasm"]), make_task(row["task"], task_seed=row["seed"]).problem
        cost = cost_of(
            problem.instance(), circuit, depolarizing(1e-3, 1e-4) if row["noise"] == "paper" else None
        )
        assert cost - problem.minimum == pytest.approx(row["error"], abs=1e-8)
        assert size_of(circuit).items() <= row.items()


@pytest.mark.parametrize("tasks", [0, slice(None)], ids=["one task", "all tasks"])
def test_one_agents_runs_under_two_names_get_a_verdict_at_most_one_time_in_twenty(tasks):
    """Of all the ways to split its ten seeds in two."""
    seeds = by_seed(qualities(*read_study("standard")[:3]), HEADLINE)["ppo"][:, tasks]
    halves = [np.isin(range(10), (0, *others)) for others in itertools.combinations(range(1, 10), 4)]
    verdicts = [compare_all({"a": seeds[half], "b": seeds[~half]})["verdict"][0] for half in halves]
    assert 0 < np.isin(verdicts, ["better", "worse"]).mean() <= 0.05
