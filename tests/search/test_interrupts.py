"""Nothing is lost on Ctrl-C or a kill."""

import itertools
import signal
from pathlib import Path

import numba
import numpy as np
import pytest
from typer.testing import CliRunner

import qarena
from qarena.agents import Agent
from qarena.baselines import pruning
from qarena.cli import app, main
from qarena.growth import kernels
from qarena.runs import scan_folder
from qarena.runs.checkpointer import Interrupted
from qarena.storage.parquet import read_table

SCAN = ["search", "Li 0 0 0; H 0 0 {r}", "--scan", "1.5,3", "--objective", "cx"]
CURVE = {"ansatz.qasm", "curve.csv", "curve.parquet", "curve.png", "curve.pdf", "operators.parquet"}


def press_ctrl_c(monkeypatch, owner, name, *, at_call):
    function, calls = getattr(owner, name), itertools.count(1)

    def interrupted(*arguments, **options):
        if next(calls) == at_call:
            signal.raise_signal(signal.SIGINT)
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, interrupted)


def press_ctrl_c_in_a_kernel(monkeypatch, *, at_call):
    """Numba runs this Python function while it boxes a kernel's arrays, and so lets a handler run."""
    call_a_kernel()
    memo, calls = numba.core.serialize._unpickled_memo, itertools.count(1)

    class Memo(dict):
        def __getitem__(self, key):
            if next(calls) == at_call:
                signal.raise_signal(signal.SIGINT)
            return super().__getitem__(key)

    monkeypatch.setattr(numba.core.serialize, "_unpickled_memo", Memo(memo))


def call_a_kernel():
    kernels.in_subspace(np.zeros((0, 3), np.int64), np.zeros((2, 2), np.int64))


def test_a_kernel_turns_an_unguarded_ctrl_c_into_a_system_error(monkeypatch):
    press_ctrl_c_in_a_kernel(monkeypatch, at_call=1)
    with pytest.raises(SystemError):
        call_a_kernel()


def test_ctrl_c_inside_a_kernel_of_grow_returns_the_best_circuit(monkeypatch):
    qarena.search("h4", agent="grow", steps=50)
    press_ctrl_c_in_a_kernel(monkeypatch, at_call=300)
    assert 1 < qarena.search("h4", agent="grow", steps=100_000).steps < 1000


def test_ctrl_c_inside_a_kernel_ends_an_agents_own_loop(monkeypatch):
    class Looping(Agent):
        def advance(self):
            self.search.evaluate(self.search.task.gates[:1])
            press_ctrl_c_in_a_kernel(monkeypatch, at_call=1)
            call_a_kernel()
            pytest.fail("the loop went on")

    assert qarena.search("h2", agent=Looping, steps=100).steps == 1


def test_ctrl_c_inside_a_kernel_ends_a_command_without_a_traceback(monkeypatch):
    press_ctrl_c_in_a_kernel(monkeypatch, at_call=1)
    monkeypatch.setattr("qarena.cli.app", call_a_kernel)
    monkeypatch.setattr("qarena.cli.collect_garbage_rarely", lambda: None)
    with pytest.raises(SystemExit, match="130"):
        main()


def test_ctrl_c_while_pruning_returns_the_searchs_circuit(monkeypatch):
    unpruned = qarena.search("h2", agent="random", steps=200, prune=False)
    press_ctrl_c(monkeypatch, pruning, "pruning_progress", at_call=2)
    assert qarena.search("h2", agent="random", steps=200).circuit == unpruned.circuit


def scan(steps, *options):
    return CliRunner().invoke(app, [*SCAN, "--steps", str(steps), *options])


def curve_in(folder):
    return (folder / "ansatz.qasm").read_text(), read_table(folder / "curve.parquet").to_dict()


@pytest.mark.slow
def test_an_interrupted_scan_leaves_the_finished_curve_and_resumes(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level("INFO", "qarena")
    assert scan(200, "--out", "whole").exit_code == scan(100, "--out", "curve").exit_code == 0
    folder = Path("curve")
    finished = curve_in(folder)
    with monkeypatch.context() as patch:
        press_ctrl_c(patch, scan_folder.CurveSearch, "advance", at_call=20)
        assert isinstance(scan(200, "--out", "curve").exception, Interrupted)
    assert curve_in(folder) == finished
    assert {file.name for file in (folder / "unfinished").iterdir()} == CURVE

    assert scan(200, "--out", "curve").exit_code == 0
    assert "resumed at step 120" in caplog.text
    assert curve_in(folder) == curve_in(Path("whole"))
    assert list(map(curve_in, folder.glob("replaced-*"))) == [finished]
    assert not (folder / "unfinished").exists()


@pytest.mark.slow
def test_a_larger_budget_goes_on_in_a_folder_of_its_own(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level("INFO", "qarena")
    assert scan(30).exit_code == scan(60).exit_code == 0
    assert "resumed at step 30" in caplog.text
    assert len(list(Path("results/search").glob("curve-*/curve.csv"))) == 2


@pytest.mark.slow
@pytest.mark.parametrize("renames", [2, 5, 9, 12])
def test_a_kill_while_a_curve_is_written_blocks_no_later_try(tmp_path, monkeypatch, renames):
    replace, calls = Path.replace, itertools.count(1)

    def killed(file, target):
        if next(calls) >= renames:
            file.with_name(f".{file.name}.1.tmp").touch()
            raise SystemExit(9)
        return replace(file, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", killed)
        assert scan(20, "--out", tmp_path).exit_code == 9
    assert scan(20, "--out", tmp_path).exit_code == 0
    assert {file.name for file in tmp_path.iterdir()} == CURVE | {"checkpoint.npz"}
