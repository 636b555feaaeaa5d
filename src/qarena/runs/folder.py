"""The folder of a search that is started by hand, which may hold an earlier run."""

import logging
import shutil
import tempfile
from pathlib import Path

from qarena.baselines.pruning import shorter
from qarena.config.run import RunSettings
from qarena.errors import InputError
from qarena.fingerprint import settings_hash
from qarena.runs.records import RUN_FILES, write_circuit
from qarena.runs.search import CHECKPOINT_NAME
from qarena.storage.atomic import write_text
from qarena.storage.parquet import read_table
from qarena.tasks.task import Evaluation, Task

PRUNED_NAME = "pruned.qasm"
_FILES = (*RUN_FILES, PRUNED_NAME)

_logger = logging.getLogger(__name__)


def default_folder(run: RunSettings) -> Path:
    """Its name leaves out the budget, so that a larger one finds the checkpoint."""
    with_budget, without = (
        Path("results/search", f"{run.task}-{run.agent}-{named.config_hash[:8]}")
        for named in (run, run.without_budget())
    )
    return with_budget if (with_budget / CHECKPOINT_NAME).exists() else without  # as version 1 named it


def prepare(folder: Path, run: RunSettings) -> None:
    """Fail now if the folder cannot be written, and keep a copy of another run that it holds."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        if (earlier := _finished_hash(folder)) not in (None, run.config_hash):
            copy = _copy_run(folder, earlier)
            _logger.warning("%s holds another run; a copy of it is in %s", folder, copy)
    except OSError as error:
        raise InputError(f"--out {folder}: cannot be written as a folder ({error.strerror})") from None


def write_unfinished(folder: Path, task: Task, best: Evaluation) -> Path:
    """Write an interrupted run's best circuit.

    An earlier run makes way, since its summary would not describe it.
    """
    if (earlier := _finished_hash(folder)) is not None:
        _copy_run(folder, earlier)
    for name in _FILES:
        (folder / name).unlink(missing_ok=True)
    write_circuit(task, best.circuit, folder / "best.qasm", folder / "instance.parquet")
    return folder / "best.qasm"


def write_pruned(folder: Path, task: Task, best: Evaluation, *, prune: bool) -> Evaluation | None:
    """Prune the run's circuit, and write the result if it is shorter."""
    (folder / PRUNED_NAME).unlink(missing_ok=True)  # it would be an earlier run's
    pruned = shorter(task, best.circuit) if prune else None
    if pruned is not None:
        write_text(folder / PRUNED_NAME, pruned.circuit.to_qasm())
    return pruned


def _finished_hash(folder: Path) -> str | None:
    summary = folder / "summary.parquet"
    return read_table(summary)["config_hash"][0] if summary.exists() else None


def _copy_run(folder: Path, config_hash: str | None) -> Path:
    copy = folder / f"replaced-{settings_hash(config_hash)[:8]}"
    copy.mkdir(exist_ok=True)
    for name in set(_FILES) & {file.name for file in folder.iterdir()}:
        shutil.copy2(folder / name, copy)
    return copy
