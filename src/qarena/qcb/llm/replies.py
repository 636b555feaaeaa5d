"""What is asked of a model, what comes back, and the journal that keeps it."""

import contextlib
import importlib.util
import json
import logging
import os
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from qarena.errors import InputError, QarenaError

JOURNAL_VERSION = 1

ANSWERED = "answered"
TRUNCATED = "truncated"
PROMPT_TOO_LONG = "prompt_too_long"
REQUEST_FAILED = "request_failed"
EMPTY_REPLY = "empty_reply"
MISSING = "missing"

INTERRUPTED = ("error", "abort", "insufficient_system_resource", "network_error", "other")
"""Reasons for a reply's end that another try may not meet."""
_OUT_OF_TOKENS = (
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
)
_BLOCKED = re.compile(
    "filter|recitation|safety|blocklist|prohibited|spii|sensitive|refusal|malformed|language"
)

Messages = list[dict[str, str]]

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    key: str
    """A hash of all that decides the reply."""
    id: str
    messages: Messages


@dataclass(frozen=True)
class Reply:
    """Only a reply whose status is `ANSWERED` is graded. For any other, `detail` says what happened."""

    status: str
    text: str = ""
    detail: str = ""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float | None = field(default=None, compare=False)
    """From asking to the whole reply, retries included."""
    cost: float | None = None


def usage_of(record: Mapping[str, Any]) -> dict[str, Any]:
    """The tokens, seconds and cost that a record gives, itself or under "usage", as fields of `Reply`."""
    usage = record.get("usage")
    given = {**record, **(usage if isinstance(usage, dict) else {})}
    numbers = {
        name: value for name, value in given.items() if type(value) in (int, float) and 0 <= value < 1e15
    }
    prompt = numbers.get("prompt_tokens", numbers.get("input_tokens"))
    completion = numbers.get("completion_tokens", numbers.get("output_tokens"))
    if prompt is not None and completion is not None:  # some count reasoning in the total alone
        completion = max(completion, numbers.get("total_tokens", 0) - prompt)
    tokens = {"prompt_tokens": prompt, "completion_tokens": completion}
    return {name: int(count) for name, count in tokens.items() if count is not None} | {
        name: float(numbers[name]) for name in ("seconds", "cost") if name in numbers
    }


def status_of(finish_reason: object) -> str:
    """What a reply's `finish_reason` says of it, in any provider's spelling."""
    reason = str(finish_reason).strip().lower()
    if reason in _OUT_OF_TOKENS:
        return TRUNCATED
    return REQUEST_FAILED if reason in INTERRUPTED or _BLOCKED.search(reason) else ANSWERED


def require_extra(*modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise QarenaError(f"this needs the package {module}; run `./run install llm`")


class Journal:
    """An append-only JSON Lines file. Each line is on disk before the next is written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._records: dict[str, list[dict[str, Any]]] = {}
        self._lock = threading.Lock()
        try:
            # Opened for writing now, so that a folder that cannot be written fails before anything is paid.
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab+") as file:
                file.seek(0)
                line = b"\n"
                for number, line in enumerate(file, start=1):
                    self._load(line, number)
                if not line.endswith(b"\n"):
                    file.write(b"\n")
        except OSError as error:
            raise QarenaError(f"{path}: cannot be opened ({error.strerror})") from None

    def _load(self, line: bytes, number: int) -> None:
        try:
            record = json.loads(line)
            newer, key = record["format_version"] > JOURNAL_VERSION, record["key"]
        except (ValueError, KeyError, TypeError):
            _logger.warning("%s, line %d: damaged or cut short, so it is skipped", self.path, number)
            return
        if newer:
            raise InputError(
                f"{self.path}, line {number}: has a later format version; upgrade qarena to read it"
            )
        self._records.setdefault(key, []).append(record)

    def reply(self, request: Request, max_tokens: int) -> Reply | None:
        """The stored reply, if asking again with `max_tokens` could bring nothing new."""
        for record in self._records.get(request.key, ()):
            whole = record["status"] == ANSWERED and record["max_tokens"] <= max_tokens
            if whole or (record["status"] == TRUNCATED and record["max_tokens"] == max_tokens):
                return Reply(record["status"], record["text"], record["detail"], **usage_of(record))
        return None

    def add_reply(self, request: Request, reply: Reply, max_tokens: int) -> None:
        self._append({"key": request.key, "id": request.id, "max_tokens": max_tokens, **asdict(reply)})

    def log_prob(self, request: Request, compute: Callable[[], float | None]) -> float | None:
        """The stored log-probability, which is computed only if there is none."""
        if request.key not in self._records:
            self._append({"key": request.key, "id": request.id, "log_prob": compute()})
        return self._records[request.key][0]["log_prob"]

    def _append(self, record: dict[str, Any]) -> None:
        line = json.dumps({"format_version": JOURNAL_VERSION, **record}) + "\n"
        try:
            with self._lock, self.path.open("a", encoding="utf-8") as file:
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
                self._records.setdefault(record["key"], []).append(record)
        except OSError as error:
            raise QarenaError(
                f"{self.path}: cannot be written ({error.strerror}); earlier replies are kept"
            ) from None


def count_answers(journal: Path) -> int:
    """The requests that need not be made again. Failures are in the journal too."""
    keys = set()
    for line in journal.read_bytes().splitlines():
        with contextlib.suppress(ValueError, KeyError, TypeError):
            record = json.loads(line)
            if "log_prob" in record or record["status"] in (ANSWERED, TRUNCATED):
                keys.add(record["key"])
    return len(keys)


def valid_text(text: str) -> str:
    """JSON can carry half a surrogate pair, which no file format takes."""
    return text.encode(errors="replace").decode()
