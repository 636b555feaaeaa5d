"""Answers before grading: their table, the controls' answers, and answers made elsewhere."""

import json
import logging
import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from qarena.errors import InputError, unknown
from qarena.qcb.controls import broken_answer, empty_answer
from qarena.qcb.item import Item
from qarena.qcb.llm import replies
from qarena.qcb.llm.prompts import load_item
from qarena.qcb.llm.replies import Reply
from qarena.storage.parquet import read_arrow, write_table
from qarena.storage.text import read_text

MAX_FILE_BYTES = 2**30
_TEXT_KEYS = ("answer", "completion", "response", "text")
_STATUSES = (
    replies.ANSWERED,
    replies.TRUNCATED,
    replies.PROMPT_TOO_LONG,
    replies.REQUEST_FAILED,
    replies.EMPTY_REPLY,
)

_logger = logging.getLogger(__name__)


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


def file_attempts(path: str | Path) -> list[Attempt]:
    """The answers of a JSON Lines file. A line that cannot be used is reported, and the rest are kept."""
    attempts, faults = [], []
    seen: Counter[tuple[str, int]] = Counter()
    for number, line in enumerate(read_text(path, max_bytes=MAX_FILE_BYTES).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            attempt = _read_line(line)
        except InputError as error:
            faults.append(f"{path}, line {number}: {error}")
            continue
        attempts.append(attempt._replace(sample=seen[attempt.id, attempt.shots]))
        seen[attempt.id, attempt.shots] += 1
    if all(attempt.reply.status == replies.MISSING for attempt in attempts):
        raise InputError(
            f'{path}: no line has both a valid "id" and an "answer"'
            + "".join(f"\n{fault}" for fault in faults[:5])
        )
    for fault in faults:
        _logger.warning("%s; the line is left out", fault)
    return attempts


def _read_line(line: str) -> Attempt:
    try:
        record = json.loads(line.removeprefix("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not JSON ({error}); write one object on each line") from None
    if not isinstance(record, dict) or not isinstance(record.get("id"), str):
        raise InputError('needs an "id", such as "oracle/grover/n3/w101"')
    item = load_item(record["id"])
    if item.empty_passes:
        raise InputError(f"the empty circuit passes {item.id}, so no model is scored on it")
    shots, log_prob = record.get("shots") or 0, record.get("reference_log_prob")
    if isinstance(shots, bool) or shots not in range(1000):
        raise InputError(f'"shots" must be a whole number, not {shots!r:.40}')
    if log_prob is not None and not (isinstance(log_prob, int | float) and -math.inf < log_prob <= 0):
        raise InputError(f'"reference_log_prob" must be a number of at most 0, not {log_prob!r:.40}')
    return Attempt(item.id, int(shots), 0, 0, _read_reply(record), log_prob)


def _read_reply(record: dict[str, Any]) -> Reply:
    text = next((record[key] for key in _TEXT_KEYS if record.get(key) is not None), None)
    status = record.get("status") or (
        replies.TRUNCATED if record.get("finish_reason") == "length" else replies.ANSWERED
    )
    if status not in _STATUSES:
        raise unknown("status", str(status)[:40], _STATUSES)
    if text is not None and not isinstance(text, str):
        raise InputError('"answer" must be the text of the reply')
    if status != replies.ANSWERED:
        return Reply(status, replies.valid_text(text or ""), "as the file says")
    if text is not None:
        return Reply(status, replies.valid_text(text))
    return Reply(replies.MISSING, detail='the line has no "answer"')
