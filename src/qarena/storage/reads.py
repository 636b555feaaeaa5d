"""What a user's code read while it ran, and whether that has changed since.

A record maps `KIND NAME`, such as `file data.csv`, to a hash. `recorder.py` makes it.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from qarena.storage.hashes import NOT_OWN, code_hash, file_hash, settings_hash
from qarena.storage.libraries import version_of

Reads = Mapping[str, str]

ABSENT = ""


def changes(reads: Reads) -> list[str]:
    """The entries that would be read otherwise today."""
    return [entry for entry, then in reads.items() if hash_of(entry) not in (then, None)]


def own_changes(reads: Reads) -> list[str]:
    """Like `changes`, for a run from elsewhere, whose libraries may differ from these."""
    return [entry for entry in changes(reads) if not entry.startswith("library ")]


def refreshed(reads: Reads) -> dict[str, str]:
    """The same entries as they are today."""
    return {entry: then if (now := hash_of(entry)) is None else now for entry, then in reads.items()}


def hash_of(entry: str) -> str | None:
    """None where this process cannot tell."""
    kind, _, name = entry.partition(" ")
    try:
        return _HASHES[kind](name)
    except (OSError, SyntaxError):
        return ABSENT


def variable_hash(name: str, environment: Mapping[str, str] = os.environ) -> str:
    """The value may be a secret, so its hash is slow to compute, and differs with the name."""
    return _slow_hash(name, environment[name]) if name in environment else ABSENT


@functools.cache
def _slow_hash(name: str, value: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), os.fsencode(name), 50_000, dklen=8).hex()


_HASHES: dict[str, Callable[[str], str | None]] = {
    "file": lambda name: file_hash(name) if Path(name).is_file() else ABSENT,
    "folder": lambda name: settings_hash(sorted(path.name for path in Path(name).glob("[!._]*"))),
    "variable": variable_hash,
    "library": version_of,
    "module": lambda name: code_hash(name, without=NOT_OWN),  # which the config names
    "code": lambda name: code_hash(Path(name).absolute()),  # to which no import statement leads
}
