"""A check on the stored files that the tables are built from."""

from collections.abc import Iterable

from qarena.errors import InputError
from qarena.storage.parquet import read_metadata


def check_made_with(paths: Iterable[str], config_hashes: Iterable[str]) -> None:
    """Refuse a file that other settings made, which Snakemake misses once its own records are gone."""
    for path, expected in zip(paths, config_hashes, strict=True):
        if read_metadata(path).get("config_hash") != expected:
            raise InputError(f"{path}: was made with other settings; delete it and rerun (no reply is lost)")
