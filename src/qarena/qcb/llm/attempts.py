"""Answers before grading: their table, and the controls' answers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from qarena.qcb.controls import broken_answer, empty_answer
from qarena.qcb.item import Item
from qarena.qcb.llm import replies
from qarena.qcb.llm.replies import Reply
from qarena.storage.parquet import read_arrow, write_table


class Attempt(NamedTuple):
    id: str
    shots: int
    sample: int
    round: int
    """0 for the first answer, then 1 for its repair, and so on."""
    reply: Reply
    reference_log_prob: float | None = None
    """log p of the reference answer after the first prompt, in nats."""

    def as_row(self) -> dict[str, Any]:
        row = self._asdict()
        return row | vars(row.pop("reply"))


def write_attempts(attempts: Iterable[Attempt], path: str | Path, metadata: dict[str, Any]) -> None:
    write_table(pd.DataFrame([attempt.as_row() for attempt in attempts]), path, metadata=metadata)


def read_attempts(path: str | Path) -> list[Attempt]:
    rows = read_arrow(path).to_pylist()
    return [
        Attempt(reply=Reply(row.pop("status"), row.pop("text"), row.pop("detail")), **row) for row in rows
    ]


def control_attempts(control: str, items: Iterable[Item]) -> list[Attempt]:
    write = {
        "control-reference": lambda item: item.reference,
        "control-broken": broken_answer,
        "control-empty": empty_answer,
    }[control]
    return [Attempt(item.id, 0, 0, 0, Reply(replies.ANSWERED, write(item))) for item in items]
