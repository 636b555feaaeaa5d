import errno
import os
import pickle
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
from qiskit.providers.fake_provider import GenericBackendV2
from searching import AGENTS, qarena, records, search, settings_of

from qarena.errors import QarenaError
from qarena.runs import checkpointer
from qarena.runs import search as runs
from qarena.runs.checkpointer import Interrupted
from qarena.runs.folder import prepare
from qarena.storage.atomic import write_text
from qarena.storage.parquet import read_metadata, read_table, write_table
from qarena.tasks.loading import make_task

OPTIONS = {"steps": 2400, "noise": "paper", "environment": {"curriculum": {"period": 7}}}
STOPS_AFTER_A_CHECKPOINT = """
import os, signal
from qarena.cli import main
from qarena.runs.checkpointer import Checkpointer

def save_late_and_stop(self, state, save=Checkpointer.save):
    if state()["search"]["ledger"]["counts"][0] >= 1000:
        save(self, state)
        os.kill(os.getpid(), signal.SIGSTOP)

Checkpointer.save = save_late_and_stop
main()
"""


def interrupt(folder, run, monkeypatch, *, after, number=signal.SIGTERM):
    def report(budget):
        if after <= budget.steps < run.steps:
            os.kill(os.getpid(), number)

    with monkeypatch.context() as patch:
        patch.setattr(runs, "REPORT_SECONDS", 0)
        runs.run_search(run, runs.load_task(run), folder, device="cpu", report=report)


@pytest.mark.slow
@pytest.mark.parametrize("agent", AGENTS)
def test_a_run_ended_by_sigterm_resumes_to_the_same_records(tmp_path, monkeypatch, caplog, agent):
    options = OPTIONS | ({"buffer_size": 400, "target_sync_every": 176} if "dqn" in agent else {})
    with pytest.raises(Interrupted, match="SIGTERM"):
        interrupt(tmp_path / "a", settings_of("vqsd2", agent, **options), monkeypatch, after=900)
    assert [file.name for file in (tmp_path / "a").iterdir()] == ["checkpoint.npz"]
    with caplog.at_level("INFO", "qarena"):
        resumed = search(tmp_path / "a", "vqsd2", agent, **options)
    assert "resumed at step" in caplog.text
    assert not (tmp_path / "a" / "checkpoint.npz").exists()
    if agent == "a3c":
        assert resumed[0]["steps"] == 2400
        assert resumed[1]["total_steps"] == sorted(set(resumed[1]["total_steps"]))
    else:
        assert resumed == search(tmp_path / "b", "vqsd2", agent, **options)


def test_sigusr1_saves_and_goes_on(tmp_path, monkeypatch, caplog):
    with caplog.at_level("INFO", "qarena"):
        interrupt(
            tmp_path, settings_of("ghz3", "random", steps=50), monkeypatch, after=47, number=signal.SIGUSR1
        )
    assert "saved" in caplog.text
    assert records(tmp_path)[0]["steps"] == 50


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["dqn-per", "a3c"])
def test_a_process_killed_with_sigkill_resumes_and_leaves_nothing_running(tmp_path, agent):
    options = ["search", "ghz3", "--agent", agent, "--steps", "3000", "--device", "cpu", "--no-baselines"]
    options += ["--out", tmp_path / "a"]
    stopping = [sys.executable, "-c", STOPS_AFTER_A_CHECKPOINT, *options, "--checkpoint-seconds", "1e-9"]
    with subprocess.Popen(stopping) as process:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        workers = [child for child in psutil.Process(process.pid).children() if "shm" not in child.name()]
        process.kill()
    assert len(workers) == (3 if agent == "a3c" else 0)
    for worker in workers:
        deadline = time.monotonic() + 600
        while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    assert "resumed at step" in qarena(*options).stderr
    assert records(tmp_path / "a")[0]["steps"] == 3000
    if agent != "a3c":
        assert records(tmp_path / "a") == search(tmp_path / "b", "ghz3", agent, steps=3000)


@pytest.mark.parametrize("damage", ["truncated", "flipped", "pickle", "other settings"])
def test_an_unusable_checkpoint_is_set_aside(tmp_path, monkeypatch, caplog, damage):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    run = settings_of("ghz3", "random", steps=200, seed=int(damage == "other settings"))
    with pytest.raises(Interrupted):
        interrupt(tmp_path, run, monkeypatch, after=100)
    whole = (tmp_path / "checkpoint.npz").read_bytes()
    damaged = {
        "truncated": whole[:-200],
        "flipped": whole[:300] + b"\xff" * 8 + whole[308:],
        "pickle": pickle.dumps(Trap()),
    }
    (tmp_path / "checkpoint.npz").write_bytes(damaged.get(damage, whole))

    assert search(tmp_path, "ghz3", "random", steps=200) == search(
        tmp_path / "b", "ghz3", "random", steps=200
    )
    assert "was set aside" in caplog.text
    assert (tmp_path / "checkpoint.npz.unusable1").read_bytes() == damaged.get(damage, whole)
    assert not (tmp_path / "sprung").exists()


def test_a_full_disk_harms_no_earlier_result_and_leaves_no_part_of_a_new_one(tmp_path, monkeypatch):
    earlier = search(tmp_path, "ghz3", "random", steps=100)
    files, write = sorted(tmp_path.iterdir()), pq.write_table

    def fill_up(table, path, **options):
        write(table, path, **options)
        if "episodes" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pq, "write_table", fill_up)
    with pytest.raises(QarenaError, match="No space left"):
        search(tmp_path, "ghz3", "random", steps=200)
    assert (records(tmp_path), sorted(tmp_path.iterdir())) == (earlier, files)


def test_a_second_search_in_a_folder_is_refused_and_the_first_ends_whole(tmp_path):
    second = []

    def start_another(budget):
        if not second:
            second.append(qarena("search", "ghz3", "--agent", "random", "--seed", 1, "--out", tmp_path))

    run = settings_of("ghz3", "random", steps=50)
    runs.run_search(run, runs.load_task(run), tmp_path, report=start_another)
    assert second[0].returncode == 1
    assert second[0].stderr.startswith(f"error: {tmp_path}: another run is writing here")
    assert records(tmp_path)[0]["seed"] == 0


def test_what_a_killed_process_left_half_written_is_cleared(tmp_path):
    for name in (".checkpoint.npz.77.tmp", "..summary.parquet.77.tmp.77.tmp", ".lock", "notes.tmp"):
        (tmp_path / name).touch()
    search(tmp_path, "ghz3", "random", steps=50)
    assert [file.name for pattern in ("*.tmp", ".*") for file in tmp_path.glob(pattern)] == ["notes.tmp"]
    (tmp_path / ".table[1].csv.77.tmp").touch()
    write_text(tmp_path / "table[1].csv", "")
    assert list(tmp_path.glob(".*")) == []


def test_a_search_of_other_code_is_kept_when_its_folder_is_used_again(tmp_path):
    search(tmp_path, "ghz3", "random", steps=50)
    file = tmp_path / "summary.parquet"
    write_table(read_table(file).assign(code_hash="earlier"), file, metadata=read_metadata(file))
    prepare(tmp_path, settings_of("ghz3", "random", steps=50))
    assert [copy.read_bytes() for copy in tmp_path.glob("replaced-*/summary.parquet")] == [file.read_bytes()]


@pytest.mark.parametrize(("floats", "saves"), [(10, 12), (4000, 3)])
def test_a_large_checkpoint_is_written_less_often(tmp_path, monkeypatch, floats, saves):
    now, saved = 0, []
    monkeypatch.setattr(checkpointer, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(checkpointer, "LARGE_BYTES", 8000)
    saver = checkpointer.Checkpointer(tmp_path / "checkpoint.npz", config_hash="", interval=300)
    for now in range(0, 3601, 60):  # noqa: B007
        saver.poll(lambda: saved.append(1) or {"weights": np.zeros(floats)})
    assert len(saved) == saves


def test_a_checkpoint_of_another_calibration_does_not_resume(tmp_path, caplog):
    run = settings_of("h2", "random", steps=60, noise="backend")
    for seed in (0, 1):
        task = make_task(
            "h2", backend=GenericBackendV2(4, seed=seed), backend_qubits=[0, 1, 2, 3], noise="backend"
        )
        runs.run_search(run, task, tmp_path, keep_checkpoint=True)
    assert "another calibration" in caplog.text
    runs.run_search(run, task, tmp_path / "fresh")
    assert records(tmp_path) == records(tmp_path / "fresh")
