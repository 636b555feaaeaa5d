import pytest
from qiskit.providers.fake_provider import GenericBackendV2
from searching import settings_of

from qarena.analysis.search.collect import collect
from qarena.errors import InputError
from qarena.runs.search import run_search
from qarena.tasks.loading import make_task


def test_runs_that_met_different_calibrations_of_a_backend_are_not_ranked_together(tmp_path):
    expected = {}
    for seed, calibration in enumerate((0, 0, 1)):
        run = settings_of("ghz3", "random", steps=30, seed=seed).model_copy(update={"noise": "backend"})
        task = make_task("ghz3", backend=GenericBackendV2(3, seed=calibration), noise="backend")
        run_search(run, task, tmp_path / f"seed{seed}")
        expected[str(tmp_path / f"seed{seed}")] = run.config_hash
    with pytest.raises(InputError, match="seed2: met other noise"):
        collect(expected, allow_missing=False)
    runs, _, missing = collect(expected, allow_missing=True)
    assert (runs["seed"].tolist(), len(missing)) == ([0, 1], 1)
