"""Config files, merged as the workflow merges them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qarena.errors import InputError
from qarena.storage.yaml import read_yaml


def merged_config(files: Iterable[Path]) -> dict[str, Any]:
    """Each file's values on top of those before it, key by key."""
    from snakemake.utils import update_config

    config: dict[str, Any] = {}
    for file in files:
        if not isinstance(values := read_yaml(file), dict):
            raise InputError(f"{file}: must hold keys and their values, as config/config.yaml does")
        update_config(config, values)
    return config
