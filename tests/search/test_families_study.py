"""The published study of unseen problems."""

import pytest
from judges import cost_of, size_of
from qiskit import qasm3

from qarena.analysis.search.published import read_study
from qarena.config.studies import study_folder, with_reference
from qarena.tasks.family import family_of
from qarena.tasks.loading import make_task
from qarena.workflow.experiment import Experiment


def test_it_has_every_run_of_its_config_so_joining_it_trains_nothing(config_of):
    given = {"reference": "families"}
    joined = Experiment.parse(with_reference(config_of(**given), given))
    assert joined.runs == []
    assert joined.published_runs == Experiment.parse(config_of("families")).runs


@pytest.mark.parametrize(
    "name", ["stabilizer4", "stabilizer5", "maxcut8-family", "vqsd2-family", "lih4-family"]
)
def test_qiskit_confirms_a_held_out_circuit_of_each_agent(name):
    tests = read_study("families").family_tests.query("task == @name and success")
    problems = family_of(make_task(name)).tests
    for row in tests.groupby("agent").sample(random_state=0).to_dict("records"):
        circuit, task = qasm3.loads(row["qasm"]), problems[row["problem"]]
        error = cost_of(task.problem.instance(), circuit) - task.problem.minimum
        assert error == pytest.approx(row["error"], abs=1e-8)
        assert error <= task.threshold
        assert size_of(circuit).items() <= row.items()


def test_a_users_own_study_of_that_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "families").mkdir()
    assert study_folder("families").match("results/published/families")
    (tmp_path / "families/study.yaml").write_text("seeds: [0]")
    assert study_folder("families").resolve() == tmp_path / "families"
