"""Answers made elsewhere, as JSON Lines or as one JSON array."""

import json
import logging
import math
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from qarena.errors import InputError, unknown
from qarena.qcb.llm import replies
from qarena.qcb.llm.attempts import Attempt
from qarena.qcb.llm.prompts import load_item
from qarena.qcb.llm.replies import Reply
from qarena.storage.text import read_text

MAX_FILE_BYTES = 2**30
# "completion" comes last, and one key serves the whole file, because our exports hold the reference there.
_TEXT_KEYS = ("answer", "response", "text", "completion")
_STATUSES = (
    replies.ANSWERED,
    replies.TRUNCATED,
    replies.PROMPT_TOO_LONG,
    replies.REQUEST_FAILED,
    replies.EMPTY_REPLY,
)

_logger = logging.getLogger(__name__)


def file_attempts(path: str | Path) -> list[Attempt]:
    """The file's answers. A record that cannot be used is reported, and the rest are kept."""
    records, faults = {}, []
    for place, entry in _entries(read_text(path, max_bytes=MAX_FILE_BYTES)):
        try:
            records[place] = _record(entry)
        except InputError as error:
            faults.append(f"{path}, {place}: {error}")
    text_key = next((key for key in _TEXT_KEYS if any(key in each for each in records.values())), "answer")
    attempts = []
    seen: Counter[tuple[str, int]] = Counter()
    for place, record in records.items():
        try:
            attempt = _attempt(record, text_key)
        except InputError as error:
            faults.append(f"{path}, {place}: {error}")
            continue
        attempts.append(attempt._replace(sample=seen[attempt.id, attempt.shots]))
        seen[attempt.id, attempt.shots] += 1
    if all(attempt.reply.status == replies.MISSING for attempt in attempts):
        raise InputError(
            f'{path}: no line has both a valid "id" and an "answer"'
            + "".join(f"\n{fault}" for fault in faults[:5])
        )
    models = {str(record["model"]) for record in records.values() if record.get("model")}
    if len(models) > 1:
        first, second, *_ = sorted(models)
        raise InputError(
            f"{path}: holds answers of both {first!r:.60} and {second!r:.60}, which would be scored as "
            'samples of one model; give each model its own file, or remove the key "model"'
        )
    for fault in faults:
        _logger.warning("%s; it is left out", fault)
    return attempts


def _entries(text: str) -> list[tuple[str, Any]]:
    """Each record of an array, or else each line's text, with its place."""
    if text.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return [(f"entry {number}", entry) for number, entry in enumerate(_loads(text), start=1)]
    lines = enumerate(text.split("\n"), start=1)
    return [(f"line {number}", line) for number, line in lines if line.strip()]


def _loads(text: str) -> Any:
    # pandas and Python write NaN where a value is missing.
    return json.loads(text, strict=False, parse_constant=lambda name: None if name == "NaN" else float(name))


def _record(entry: Any) -> dict[str, Any]:
    try:
        record = _loads(entry.strip().strip("\ufeff,")) if isinstance(entry, str) else entry
    except (ValueError, RecursionError) as error:
        raise InputError(f"not JSON ({error}); write one object on each line") from None
    if isinstance(record, dict):
        record = {key.strip().lower(): value for key, value in record.items()}
    if not isinstance(record, dict) or not isinstance(record.get("id"), str):
        raise InputError('needs an "id", such as "oracle/grover/n3/w101"')
    return record


def _attempt(record: dict[str, Any], text_key: str) -> Attempt:
    # In a record that is not one of our exports, "seed" may well be the model's.
    if "empty_passes" in record and record.get("seed", 0) != 0:
        raise InputError("its item is not of seed 0; score it with `qarena qcb grade --seed`")
    item = load_item(record["id"])
    if item.empty_passes:
        raise InputError(f"the empty circuit passes {item.id}, so no model is scored on it")
    shots, log_prob = _number(record, "shots") or 0, _number(record, "reference_log_prob")
    if shots not in range(1000):
        raise InputError(f'"shots" must be a whole number below 1000, not {shots:g}')
    if log_prob is not None and not -math.inf < log_prob <= 0:
        raise InputError(f'"reference_log_prob" must be a finite number of at most 0, not {log_prob:g}')
    return Attempt(item.id, int(shots), 0, 0, _reply(record, text_key), log_prob)


def _number(record: dict[str, Any], key: str) -> float | None:
    value = record.get(key)
    try:
        return None if value in (None, "") else float(str(value))
    except ValueError:
        raise InputError(f'"{key}" must be a number, not {value!r:.40}') from None


def _reply(record: dict[str, Any], text_key: str) -> Reply:
    text = record.get(text_key)
    if text is not None and not isinstance(text, str):
        raise InputError(f'"{text_key}" must be the text of the reply')
    status = str(record.get("status") or "").strip().lower() or replies.status_of(record.get("finish_reason"))
    if status not in _STATUSES:
        raise unknown("status", status[:40], _STATUSES)
    if status != replies.ANSWERED:
        return Reply(status, replies.valid_text(text or ""), "as the file says")
    if text is None:
        return Reply(replies.MISSING, detail=f'the line has no "{text_key}"')
    if not text.strip():
        return Reply(replies.EMPTY_REPLY, detail=f'"{text_key}" is blank')
    return Reply(status, replies.valid_text(text))
