"""What the workflow adds to Snakemake's scheduling, against Snakemake itself."""

import os
import re
import shutil
import subprocess
import sys
import time

import psutil
import pytest
import yaml
from pipeline import ROOT, call, rules_in, workflow

from qarena.config.llm import ModelSettings
from qarena.storage.parquet import read_table

RUN = "results/default/runs/ghz3/none/mine:Mine/seed0"
TARGET = f"{RUN}/best.qasm"
CONFIG = {"suites": ["search"], "agents": ["mine:Mine"], "tasks": ["ghz3"], "seeds": [0], "steps": 40}
OPTIONS = "--configfile", "mine.yaml"
AGENT = """
import os, time
from qarena.agents.uniform import RandomAgent

class Mine(RandomAgent):
    def advance(self):
        if os.path.exists("wait"):
            os.mkdir("waiting")
        while os.path.exists("wait"):
            time.sleep(0.05)
        super().advance()

    def schedule(self):
        return None

    def restore(self, state):
        print("resumed")
"""
FAILING = """
from qarena.agents.uniform import RandomAgent

class Mine(RandomAgent):
    calls = 0

    def advance(self):
        self.calls += 1
        if self.calls > 1 and self.search.ledger.steps < {until}:
            raise RuntimeError("it fails")
        super().advance()
"""
MODULE = """
module arena:
    snakefile: {snakefile!r}
    config: {config!r}
    {more}

use rule * from arena as arena_*

rule mine:
    input: "results/default/tables/runs.csv"
    output: "copy.csv"
    params: code="any", stamp="any"
    shell: "cp {{input}} {{output}}"
"""


def prepared(folder, agent=AGENT, **changes):
    (folder / "mine.py").write_text(agent)
    (folder / "mine.yaml").write_text(yaml.safe_dump(CONFIG | changes))
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = prepared(tmp_path_factory.mktemp("finished"), keep_checkpoints=True)
    workflow(folder, TARGET, *OPTIONS)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def kept_aside(folder):
    return {
        file.name: file.read_bytes() for file in folder.glob("results/default/replaced/*/runs/*/*/*/*/*.*")
    }


def files_of(folder):
    return {file.name: file.read_bytes() for file in (folder / RUN).glob("*.*")}


@pytest.mark.slow
def test_a_forced_run_starts_afresh_and_its_checkpoint_is_kept_aside(finished, copy):
    assert "resumed" not in workflow(copy, TARGET, *OPTIONS, "--forcerun", "train")
    assert kept_aside(copy) == files_of(finished)
    assert "checkpoint.npz" in kept_aside(copy)


@pytest.mark.slow
def test_without_hooks_a_larger_budget_goes_on_and_the_earlier_run_is_kept_aside(finished, copy):
    assert "resumed" in workflow(copy, TARGET, *OPTIONS, "--no-hooks", "--config", "steps=80")
    assert kept_aside(copy) | {"checkpoint.npz": None} == files_of(finished) | {"checkpoint.npz": None}


def as_module(folder, *arguments, more="", succeeds=True, **changes):
    text = MODULE.format(snakefile=str(ROOT / "Snakefile"), config=CONFIG | changes, more=more)
    (folder / "Snakefile").write_text(text)
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config/config.yaml").write_text("samples: [a, b]")
    command = "snakemake", "mine", "--cores", 1, *arguments
    return call(folder, *command, succeeds=succeeds, PYTHONPATH=str(ROOT / "src"))


@pytest.mark.slow
def test_as_a_module_it_reruns_what_is_stale_and_keeps_that_aside(finished, copy):
    shutil.rmtree(copy / ".snakemake")
    assert rules_in(as_module(copy, steps=50)) == {"arena_train": 1, "arena_collect_runs": 1, "mine": 1}
    assert kept_aside(copy)["summary.parquet"] == files_of(finished)["summary.parquet"]
    assert read_table(copy / RUN / "summary.parquet")["steps"].tolist() == [50]
    assert rules_in(as_module(copy, "--dry-run", steps=50)) == {}


@pytest.mark.slow
def test_what_cannot_work_is_refused_by_name(tmp_path):
    prepared(tmp_path)
    grouped = workflow(tmp_path, *OPTIONS, "--dry-run", "--groups", "train=all", succeeds=False)
    assert "--groups: the rule train cannot be in a group" in grouped

    (plugin := tmp_path / "plugins/snakemake_storage_plugin_shelf").mkdir(parents=True)
    (plugin / "__init__.py").write_text(STORAGE_PLUGIN)
    options = "--default-storage-provider", "shelf", "--default-storage-prefix", "shelf"
    stored = workflow(
        tmp_path, *OPTIONS, *options, succeeds=False, PYTHONPATH=f"{ROOT / 'src'}:{plugin.parent}"
    )
    assert "--default-storage-provider: qarena keeps" in stored
    assert "module's `prefix`" in as_module(tmp_path, more="prefix: 'elsewhere'", succeeds=False)
    assert not (tmp_path / "results").exists()


STORAGE_PLUGIN = """
from snakemake_interface_storage_plugins import storage_object, storage_provider

class StorageProvider(storage_provider.StorageProviderBase):
    is_valid_query = staticmethod(lambda query: storage_provider.StorageQueryValidationResult(query, True))

class StorageObject(storage_object.StorageObjectRead, storage_object.StorageObjectWrite):
    pass

StorageProvider.__abstractmethods__ = frozenset()
"""


def wait_until(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_a_run_that_finished_after_snakemake_was_killed_is_not_trained_again(tmp_path):
    (prepared(tmp_path) / "wait").touch()
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "--snakefile",
        ROOT / "Snakefile",
        TARGET,
        "--nolock",
        *OPTIONS,
    ]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT / "src")}
    ) as process:
        wait_until(lambda: (tmp_path / "waiting").exists() or process.poll() is not None)
        jobs = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    (tmp_path / "wait").unlink()
    wait_until(lambda: not any(job.is_running() and job.status() != psutil.STATUS_ZOMBIE for job in jobs))
    assert list(tmp_path.glob(".snakemake/incomplete/*"))
    assert rules_in(workflow(tmp_path, "runs", *OPTIONS)) == {"collect_runs": 1, "runs": 1}


@pytest.mark.slow
def test_only_an_attempt_that_got_no_further_uses_up_a_retry(tmp_path):
    prepared(tmp_path, FAILING.format(until=3), checkpoint_seconds=1e-9)
    assert rules_in(workflow(tmp_path, TARGET, *OPTIONS, "--retries", 1))["train"] > 2


@pytest.mark.slow
def test_a_checkpoint_that_is_saved_again_at_the_same_step_is_no_progress(tmp_path):
    prepared(tmp_path, AGENT + "\n    def policy_state(self):\n        1 / 0", keep_checkpoints=True)
    assert rules_in(workflow(tmp_path, TARGET, *OPTIONS, "--retries", 1, succeeds=False))["train"] == 3


@pytest.mark.slow
def test_finished_jobs_start_no_timers(tmp_path):
    """Each would wake the scheduler every second, until the workflow ends."""
    rules = f"""
import threading
include: {str(ROOT / "Snakefile")!r}
timers, start = [], threading.Timer.start
threading.Timer.start = lambda timer: (timers.append(timer), start(timer))
rule short:
    output: touch("short{{n}}")
onsuccess:
    print("timers:", len(timers))
"""
    (tmp_path / "Snakefile").write_text(rules)
    command = "snakemake", "short1", "short2", "--cores", 1
    assert "timers: 0" in call(tmp_path, *command, PYTHONPATH=str(ROOT / "src"))
    limited = call(
        tmp_path, *command, "--force", "--max-jobs-per-timespan", "9/1s", PYTHONPATH=str(ROOT / "src")
    )
    assert re.search("timers: [1-9]", limited)


@pytest.mark.parametrize(
    ("host", "is_local"),
    [
        ("localhost", True),
        ("127.0.0.1", True),
        ("[::1]", True),
        ("node7", False),
        ("localhost.invalid", False),
    ],
)
def test_an_address_that_means_the_asking_machine_is_known(host, is_local):
    model = ModelSettings(source="endpoint", model="m", base_url=f"http://{host}:8000/v1")
    assert model.is_on_this_machine == is_local
