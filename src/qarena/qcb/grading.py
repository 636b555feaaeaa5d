"""Scoring a JSON Lines file of answers."""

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
from qarena.storage.text import read_text

BAD_LINE = "bad_line"
_TEXT_KEYS = ("answer", "completion", "response", "text")


def score(item: Item, answer: str, verifier: Verifier) -> dict[str, Any]:
    """Everything that `qarena qcb verify` and `grade` say about an answer."""
    scores = verifier.verify(item, answer)
    similarity = None if scores.failure == "qasm_limit" else bleu(item, answer)
    return scores.as_dict() | {"bleu": similarity, "empty_passes": item.empty_passes}


def grade(path: Path, verifier: Verifier, *, seed: int = 0) -> Iterator[dict[str, Any]]:
    """A row for each line that is not blank. One that cannot be graded has the failure `BAD_LINE`."""
    text = read_text(path)
    if not text.strip():
        raise InputError(f'{path}: is empty; write one object with an "id" and an "answer" on each line')
    load = lru_cache(maxsize=64)(partial(load_item, seed=seed))
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                item_id, answer = _read_line(line)
                item = load(item_id)
            except InputError as error:
                yield {
                    "line": number,
                    "id": None,
                    "failure": BAD_LINE,
                    "message": f"{path}, line {number}: {error}",
                }
            else:
                yield {"line": number} | score(item, answer, verifier)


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
    frame = pd.DataFrame(rows, columns=list(max(rows, key=len))).astype(types)
    (write_csv if path.suffix == ".csv" else write_table)(frame, path)


def _read_line(line: str) -> tuple[str, str]:
    try:
        record = json.loads(line.strip().removeprefix("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        cause = (
            f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large"
        )
        raise InputError(f"not JSON ({cause}); write one whole object on each line") from None
    if not isinstance(record, dict) or not isinstance(record.get("id"), str):
        raise InputError('needs an object with an "id", such as "oracle/grover/n3/w101"')
    answer = next((record[key] for key in _TEXT_KEYS if key in record), None)
    if not isinstance(answer, str):
        raise InputError('needs an "answer" that is the text of the reply')
    return record["id"], answer
