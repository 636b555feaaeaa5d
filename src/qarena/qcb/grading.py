"""Scoring a JSON Lines file of answers."""

import codecs
import io
import json
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from qarena.errors import InputError
from qarena.qcb.catalogue import load_item
from qarena.qcb.item import Item
from qarena.qcb.verifier import Verifier, bleu
from qarena.storage.atomic import write_text

BAD_LINE = "bad_line"
_TEXT_KEYS = ("answer", "completion", "response", "text")


def score(item: Item, answer: str, verifier: Verifier) -> dict[str, Any]:
    """Everything that `qarena qcb verify` and `grade` say about an answer."""
    scores = verifier.verify(item, answer)
    similarity = None if scores.failure == "qasm_limit" else bleu(item, answer)
    return scores.as_dict() | {"bleu": similarity, "empty_passes": item.empty_passes}


def grade(path: Path, verifier: Verifier, *, seed: int = 0) -> Iterator[dict[str, Any]]:
    """A row for each line that is not blank. One that cannot be graded has the failure `BAD_LINE`."""
    load = lru_cache(maxsize=64)(partial(load_item, seed=seed))
    is_empty = True
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        if is_empty and line.strip() == "[":
            raise InputError(f"{path}: is one JSON array; write each of its objects on a line of its own")
        is_empty = False
        try:
            item_id, answer = _read_line(line, seed)
            item = load(item_id)
        except InputError as error:
            message = f"{path}, line {number}: {error}"
            yield {"line": number, "id": None, "failure": BAD_LINE, "message": message}
        else:
            yield {"line": number} | score(item, answer, verifier)
    if is_empty:
        raise InputError(f'{path}: is empty; write one object with an "id" and an "answer" on each line')


def write_scores(rows: Sequence[dict[str, Any]], path: Path) -> None:
    """As Parquet, CSV or JSON Lines, by the file's ending."""
    if path.suffix == ".jsonl":
        write_text(path, "".join(json.dumps(row) + "\n" for row in rows))
        return
    import pandas as pd

    from qarena.storage.export import write_csv
    from qarena.storage.parquet import write_table

    types = {"qasm_syntax": "Int64", "python_syntax": "Int64", "failure": "str"}
    types |= dict.fromkeys(("strict", "passed", "empty_passes"), "boolean")
    fullest = max(rows, key=len)
    frame = pd.DataFrame(rows, columns=list(fullest)).astype(types)
    (write_csv if path.suffix == ".csv" else write_table)(frame, path)


def _lines(path: Path) -> Iterator[str]:
    """Decoded one at a time, so that the file may have any size and a damaged line spoils no other."""
    try:
        with path.open("rb") as file:
            is_wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            with io.TextIOWrapper(file, "utf-16" if is_wide else "latin-1", errors="replace") as text:
                for line in text:
                    yield (line if is_wide else _decode(line.encode("latin-1"))).removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None


def _decode(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")


def _read_line(line: str, seed: int) -> tuple[str, str]:
    try:
        record = json.loads(line.rstrip(), strict=False)
    except (ValueError, RecursionError) as error:
        cause = (
            f"column {error.colno}: {error.msg}" if isinstance(error, json.JSONDecodeError) else "too large"
        )
        raise InputError(f"not JSON ({cause}); write one whole object on each line") from None
    if not isinstance(record, dict) or not isinstance(record.get("id"), str):
        raise InputError('each line needs one object with an "id", such as "oracle/grover/n3/w101"')
    # In a record that is not one of our exports, "seed" may well be the model's.
    if "format_version" in record:
        if record.get("seed", seed) != seed:
            raise InputError(f"its item has the seed {record['seed']!r:.40}, not {seed}; pass that as --seed")
        record.pop("completion", None)  # the reference, which must never stand in for a missing answer
    answer = next((record[key] for key in _TEXT_KEYS if key in record), None)
    if not isinstance(answer, str):
        raise InputError('needs an "answer" that is the text of the reply')
    return record["id"], answer
