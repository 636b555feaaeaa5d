"""The folder of `qarena search --scan`: its checkpoint, and the files of its curve."""

import contextlib
import shutil
from pathlib import Path
from typing import Any

import pandas as pd
from qiskit import qasm3
from qiskit.circuit import Parameter

from qarena.config.run import RunSettings
from qarena.errors import InputError
from qarena.runs.checkpointer import Checkpointer
from qarena.runs.scan import CurveResult, CurveSearch
from qarena.runs.search import CHECKPOINT_NAME, Report, resume, spend_budget
from qarena.storage.atomic import atomic_path, write_text
from qarena.storage.checkpoint import UnusableCheckpoint, read_checkpoint
from qarena.storage.export import export_table
from qarena.storage.hashes import code_hash, settings_hash
from qarena.storage.parquet import read_metadata, write_table
from qarena.storage.provenance import provenance

_MARK = "operators.parquet"
"""It is the last file to come and to go, and says what the curve was made from."""
_FILES = ("ansatz.qasm", "curve.csv", "curve.parquet", "curve.png", "curve.pdf", _MARK)
_UNFINISHED = "unfinished"


class CurveFolder:
    """A curve is written to `unfinished`, and only a finished one moves from there into `path`."""

    def __init__(self, searcher: CurveSearch, out: Path | None) -> None:
        self._searcher, search = searcher, searcher.search
        shared = {"task": "curve", "noise": "none", "agent": "grow", "seed": search.seed, "steps": None}
        runs = [
            RunSettings.parse(
                shared
                | {"task_settings": task.settings, "environment": task.environment, "agent_settings": {}}
            )
            for task in searcher.tasks
        ]
        self._problem = settings_hash([run.config_hash for run in runs])
        self._code = settings_hash([runs[0].code_hash, code_hash("qarena.runs.scan.CurveSearch")])
        self._stamp = {"problem": self._problem, "budget": search.ledger.limits, "code": self._code}
        name = settings_hash([self._problem, search.ledger.limits])[:8]
        self.path = out or Path("results/search", f"curve-{name}")
        self.unfinished = self.path / _UNFINISHED
        if out and (out.is_file() or not self._is_its_own()):
            raise InputError(f"--out {out}: is not empty; a curve needs a folder of its own")
        if not self.path.exists() and not out:
            self._take_a_shorter_runs_checkpoint()

    def search(self, checkpoint_seconds: float, report: Report) -> None:
        """Spend the budget, resuming from the checkpoint. That is kept, so that a larger budget goes on."""
        with Checkpointer(
            self.path / CHECKPOINT_NAME,
            config_hash=self._problem + self._code,
            settings_hashes=[self._problem],
            interval=checkpoint_seconds,
        ) as checkpointer:
            self._searcher.search.ledger.start_clock()
            resume(self._searcher, checkpointer)
            spend_budget(self._searcher, checkpointer, report, keep_checkpoint=True)

    def write(self, curve: CurveResult, request: dict[str, Any]) -> None:
        """Write the ansatz, its angles and its operators to `unfinished`."""
        count = curve.angles.shape[1]
        names = [f"theta_{index:0{len(str(count))}}" for index in range(count)]
        ansatz = curve.ansatz.assign_parameters([Parameter(name) for name in names])
        write_text(self.unfinished / "ansatz.qasm", qasm3.dumps(ansatz))
        angles = pd.DataFrame(curve.angles, columns=names)
        export_table(curve.table().join(angles), self.unfinished / "curve.parquet")
        operators = [
            one.task.problem.instance().assign(point=index) for index, one in enumerate(curve.points)
        ]
        metadata = {"request": request, "stamp": self._stamp, "provenance": provenance()}
        write_table(pd.concat(operators), self.unfinished / _MARK, metadata=metadata)

    def finish(self) -> Path | None:
        """Move the curve into place. If an earlier one makes way, this is where it is kept."""
        earlier = self._finished_stamp()
        aside = (
            None if earlier in (None, self._stamp) else self.path / f"replaced-{settings_hash(earlier)[:8]}"
        )
        if aside:
            _move(self.path, aside)
        _move(self.unfinished, self.path)
        shutil.rmtree(self.unfinished)
        return aside

    def _finished_stamp(self) -> dict[str, Any] | None:
        file = self.path / _MARK
        return read_metadata(file).get("stamp", {}) if file.exists() else None

    def _is_its_own(self) -> bool:
        """Whether the folder holds nothing but what this curve's searches leave, however they end."""
        names = (file.name for file in self.path.glob("[!.]*"))
        if not all(
            name in (*_FILES, _UNFINISHED) or name.startswith(("replaced-", CHECKPOINT_NAME))
            for name in names
        ):
            return False
        earlier = self._finished_stamp()
        return earlier is None or earlier.get("problem") == self._problem

    def _take_a_shorter_runs_checkpoint(self) -> None:
        budget, shorter = self._searcher.search.ledger, {}
        for file in self.path.parent.glob(f"curve-*/{CHECKPOINT_NAME}"):
            with contextlib.suppress(OSError, UnusableCheckpoint):
                if (found := read_checkpoint(file)).fits([self._problem]):
                    shorter[budget.progress_of(found.state["search"]["ledger"])] = file
        if within := [progress for progress in shorter if progress < 1]:
            with atomic_path(self.path / CHECKPOINT_NAME) as copy:
                shutil.copyfile(shorter[max(within)], copy)


def _move(source: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for name in _FILES:
        if (source / name).exists():
            (source / name).replace(target / name)
