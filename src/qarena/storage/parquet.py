"""Parquet files stamped with a format version."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from qarena.errors import InputError
from qarena.storage.atomic import atomic_path

FORMAT_VERSION = 1
_VERSION_KEY = b"format_version"
_METADATA_KEY = b"qarena"


def write_table(frame: pd.DataFrame, path: str | Path, *, metadata: Mapping[str, Any] | None = None) -> None:
    """Write `frame` atomically. `metadata` is any JSON, and comes back from `read_metadata`."""
    _write(pa.Table.from_pandas(frame, preserve_index=False), path, metadata)


def amend_table(path: str | Path, changes: Mapping[str, Any]) -> None:
    """Set keys of a file's metadata. A key that names a column fills that column."""
    table, metadata = read_arrow(path), read_metadata(path)
    for key, value in changes.items():
        if (place := table.schema.get_field_index(key)) < 0:
            metadata[key] = value
        else:
            field = table.field(place)
            table = table.set_column(place, field, pa.array([value] * len(table), field.type))
    _write(table, path, metadata)


def _write(table: pa.Table, path: str | Path, metadata: Mapping[str, Any] | None) -> None:
    stamp = {_VERSION_KEY: str(FORMAT_VERSION), _METADATA_KEY: json.dumps(metadata or {})}
    with atomic_path(path) as temporary:
        pq.write_table(table.replace_schema_metadata(stamp), temporary, compression="zstd")


def read_table(path: str | Path, *, columns: Sequence[str] | None = None) -> pd.DataFrame:
    return read_arrow(path, columns=columns).to_pandas()


def read_arrow(path: str | Path, *, columns: Sequence[str] | None = None) -> pa.Table:
    """Like `read_table`, but several times cheaper on small files."""
    with _open(path) as file:
        return file.read(columns=columns, use_threads=False)


def read_metadata(path: str | Path) -> dict[str, Any]:
    with _open(path) as file:
        return json.loads(file.metadata.metadata[_METADATA_KEY])


def _open(path: str | Path) -> pq.ParquetFile:
    try:
        file = pq.ParquetFile(path)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: not a whole Parquet file ({error}); delete it and rerun") from None
    version = (file.metadata.metadata or {}).get(_VERSION_KEY, b"")
    if not version.isdigit():
        raise InputError(f"{path}: has no format version, so qarena did not write it")
    if int(version) > FORMAT_VERSION:
        raise InputError(f"{path}: has format version {int(version)}; upgrade qarena to read it")
    return file
