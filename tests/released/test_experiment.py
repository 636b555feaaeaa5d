"""version1/experiment/ is a small experiment of all four suites, as commit ce42923 stored it."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from pipeline import ROOT, call, rules_in, workflow
from searching import search
from typer.testing import CliRunner

from qarena.analysis.search.discovery import collect_found
from qarena.cli import app
from qarena.storage.parquet import read_metadata, read_table, write_table

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "version1/experiment"


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(STORED, tmp_path / "results/released", ignore=shutil.ignore_patterns("tables"))


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def report(root, *options):
    return CliRunner().invoke(app, ["report", *map(str, (root, *options))])


def test_a_report_of_the_released_runs_has_the_released_numbers_and_changes_no_run(root):
    before = contents(root)
    assert report(root).exit_code == 0
    assert before.items() <= contents(root).items()
    for file in STORED.glob("tables/*.csv"):
        then = pd.read_csv(file)
        pd.testing.assert_frame_equal(pd.read_csv(root / "tables" / file.name)[then.columns], then, atol=1e-8)
    assert len(read_table(root / "tables/pruned.parquet")) == 4
    assert (root / "report.html").read_text().count("<h2>") == 7


def test_a_report_sets_no_circuit_beside_runs_of_another_hamiltonian_and_names_what_it_leaves_out(root):
    for name in ("runs/vqc3", "llm", "qcb"):
        shutil.rmtree(root / name)
    (root / "config.yaml").unlink()  # without it, the settings of the chemistry run are not known
    file = root / "hamiltonians/h2.parquet"
    write_table(read_table(file).eval("coefficient = 2 * coefficient"), file, metadata=read_metadata(file))
    assert report(root).exit_code == 0
    sizes = [len(read_table(root / f"tables/{name}.parquet")) for name in ("runs", "baselines", "pruned")]
    assert sizes == [2, 0, 0]
    assert "The suite chemistry is left out" in (root / "report.html").read_text()


def test_a_folder_without_runs_is_refused(tmp_path):
    assert "holds no finished run" in str(report(tmp_path).exception)
    assert list(tmp_path.iterdir()) == []


def test_runs_of_other_code_or_budgets_share_no_table(root):
    folder = root / "runs/vqc3/none"
    for agent, seed, steps in [("random", 1, 200), ("random", 2, 200), ("anneal", 0, 100)]:
        search(folder / f"{agent}/seed{seed}", "vqc3", agent, steps=steps, seed=seed)
    shutil.copytree(folder / "ppo/seed0", folder / "ppo/seed1")
    (folder / "ppo/seed2").mkdir()
    runs, _, missing = collect_found(root)
    kept = runs.query("task == 'vqc3'")[["agent", "seed"]].to_numpy().tolist()
    assert kept == [["ppo", 0], ["random", 1], ["random", 2]]
    reasons = dict(missing.to_numpy())
    assert "other code" in reasons.pop("vqc3/none/random/seed0")
    assert "budget" in reasons.pop("vqc3/none/anneal/seed0")
    assert "another's folder" in reasons.pop("vqc3/none/ppo/seed1")
    assert reasons == {"vqc3/none/ppo/seed2": "has not finished"}


def test_an_upgrade_trains_again_and_keeps_the_released_runs_aside(root, tmp_path):
    runs = "runs/vqc3/none/random/seed0", "chemistry/h2/seed0"
    command = ["snakemake", *(root.relative_to(tmp_path) / run / "summary.parquet" for run in runs)]
    command += ["--snakefile", ROOT / "Snakefile", "--configfile", STORED / "config.yaml"]
    output = call(tmp_path, *command, PYTHONPATH=str(ROOT / "src"))
    (aside,) = root.glob("replaced/*")
    assert f"kept in {aside.relative_to(tmp_path)}" in output
    for run in runs:
        assert contents(aside / run) == contents(STORED / run)
        assert (root / run / "summary.parquet").read_bytes() != (aside / run / "summary.parquet").read_bytes()
    assert contents(root / "runs/h2") == contents(STORED / "runs/h2")
    assert (aside / "config.yaml").read_text() == (STORED / "config.yaml").read_text()


def test_touch_keeps_the_released_runs_after_an_upgrade(root, tmp_path):
    options = "--configfile", STORED / "config.yaml", "--config", "steps=200"
    workflow(tmp_path, "--touch", *options)
    assert {"train", "chemistry_train", "qcb_shard"}.isdisjoint(rules_in(workflow(tmp_path, "-n", *options)))
    assert report(root).exit_code == 0
    assert read_table(root / "tables/runs.parquet")["touched"].all()
    assert "searches: 4" in (root / "report.html").read_text()


def test_touch_knows_the_released_way_to_say_plain_orbitals(root, tmp_path):
    options = "--configfile", STORED / "config.yaml", "--config", "steps=200"
    adapted, plain = (f"task_settings={{h2: {{symmetry: {value}}}}}" for value in (True, False))
    refusal = "2 are not kept, since they have other settings (task_settings.symmetry)"
    assert refusal in workflow(tmp_path, "--touch", *options, adapted)
    workflow(tmp_path, "--touch", *options, plain)
    assert rules_in(workflow(tmp_path, "-n", *options, plain))["train"] == 0
