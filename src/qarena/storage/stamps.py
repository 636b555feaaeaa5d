"""What a costly result says it was made from, in its own Parquet file. Every job imports this."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from qarena.errors import InputError
from qarena.storage.hashes import settings_hash
from qarena.storage.reads import changes

_END_BYTES = 16 * 2**20


class Stamp(NamedTuple):
    config_hash: str
    """Of the settings, and of the user's files."""
    code_hash: str
    """Of the code, and of the versions of the libraries that it computes with."""


def stamp_of(file: str | Path) -> Stamp:
    """The stamp in a file. A hash that version 1 did not store is empty."""
    from qarena.storage.parquet import read_arrow, read_metadata

    stored = read_metadata(file)
    if "circuit" in stored:  # a search's summary has it in its row
        (stored,) = read_arrow(file, columns=Stamp._fields).to_pylist()
    return Stamp(*(stored.get(name, "") for name in Stamp._fields))


def changed_reads(file: str | Path) -> list[str]:
    """What a user's code read for this result, and would now read otherwise."""
    from qarena.storage.parquet import read_metadata

    try:
        return changes(read_metadata(file).get("reads", {}))
    except InputError:
        return []


def has_stamp(file: str | Path, stamp: Stamp) -> bool:
    """Whether the file is there, whole, and made from what `stamp` says and a user's code would read."""
    try:
        return stamp_of(file) == stamp and not changed_reads(file)
    except InputError:
        return False


def check_stamp(file: str | Path, stamp: Stamp) -> None:
    """Refuse a file that was made from anything else."""
    if stamp_of(file) != stamp:
        raise InputError(f"{file}: was made with other settings or other code; run the workflow again")


def check_same_code(files: Iterable[str | Path]) -> None:
    """Refuse results that are to share a table, if different code made them."""
    makers = {stamp_of(file).code_hash: file for file in files}
    if len(makers) > 1:
        first, second, *_ = makers.values()
        raise InputError(f"{first} and {second} were made by different code; run the workflow again")


def digest(path: str | Path) -> str:
    """A hash of a file or a folder. Of a large file, such as a model's weights, only the ends are read."""
    path = Path(path)
    if path.is_dir():
        return settings_hash({inner.name: digest(inner) for inner in path.glob("[!.]*")})
    if not path.exists():
        return ""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(min(size, _END_BYTES))
        file.seek(max(len(start), size - _END_BYTES))
        return hashlib.sha256(b"%d %b%b" % (size, start, file.read())).hexdigest()[:16]
