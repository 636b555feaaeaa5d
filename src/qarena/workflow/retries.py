"""How far a job that can resume has got."""

from collections.abc import Iterable
from pathlib import Path

from qarena.qcb.llm.replies import count_answers
from qarena.storage.checkpoint import saved_step


def progress_in(files: Iterable[str]) -> int:
    """The answers in the journals among `files`, and the steps in the checkpoints."""
    present = filter(Path.exists, map(Path, files))
    return sum(count_answers(file) if file.suffix == ".jsonl" else saved_step(file) for file in present)
