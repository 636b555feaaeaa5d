"""Checkpoints: nested containers of arrays, tensors and JSON values, in a zip file without pickle."""

import json
import logging
import sys
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from qarena.errors import QarenaError
from qarena.storage.atomic import atomic_path

CHECKPOINT_VERSION = 2

_logger = logging.getLogger(__name__)


class Checkpoint(NamedTuple):
    format_version: int
    config_hash: str
    state: dict[str, Any]
    """With its tensors on the CPU."""


class UnusableCheckpoint(QarenaError):
    """The message completes a sentence about the file."""


def save_checkpoint(path: str | Path, state: dict[str, Any], *, config_hash: str) -> None:
    """Write `state` atomically. Dictionary keys may be strings or integers, as in PyTorch's state dicts."""
    arrays: dict[str, Any] = {}
    header = {"format_version": CHECKPOINT_VERSION, "config_hash": config_hash, "state": _pack(state, arrays)}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def state_bytes(state: Any) -> int:
    """About the size of the file that would hold `state`."""
    arrays: dict[str, Any] = {}
    return len(json.dumps(_pack(state, arrays))) + sum(array.nbytes for array in arrays.values())


def read_checkpoint(path: Path) -> Checkpoint:
    """The file's contents, or `UnusableCheckpoint`."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format_version"] > CHECKPOINT_VERSION:
                raise UnusableCheckpoint("was written by a later qarena")
            return Checkpoint(
                header["format_version"], header["config_hash"], _unpack(header["state"], arrays)
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise UnusableCheckpoint("is truncated or is not a qarena checkpoint") from None


def load_checkpoint(path: str | Path, *, config_hash: str, settings_hash: str = "") -> dict[str, Any] | None:
    """The saved state. None if there is none, or if it had to be set aside.

    The hash in a checkpoint of version 1 is that of its settings and then that of its release's code. No
    later code has the second, so `settings_hash` is enough for it.
    """
    path = Path(path)
    if not path.exists():
        return None
    try:
        version, stored, state = read_checkpoint(path)
        if version == 1 and settings_hash and stored.startswith(settings_hash):
            _logger.warning("%s is of version 1; the run goes on from it with the present code", path)
        elif stored != config_hash:
            raise UnusableCheckpoint("belongs to other settings or other code")
    except UnusableCheckpoint as reason:
        set_aside(path, str(reason))
        return None
    return state


def set_aside(path: Path, reason: str) -> None:
    """Rename an unusable checkpoint, so that nothing is lost and the run can start afresh."""
    number = 1
    while (target := path.with_name(f"{path.name}.unusable{number}")).exists():
        number += 1
    try:
        path.rename(target)
    except OSError as error:
        raise QarenaError(f"{path} {reason}, and cannot be set aside ({error.strerror})") from None
    _logger.warning("%s %s; it was set aside as %s, and the run starts afresh", path, reason, target.name)


def _pack(value: Any, arrays: dict[str, Any]) -> Any:
    """`value` as JSON, in which every object has one key that names its type."""
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(value, torch.Tensor)
    if is_tensor or isinstance(value, np.ndarray):
        name = f"array{len(arrays)}"
        arrays[name] = value.detach().cpu().numpy() if is_tensor else value
        return {"tensor" if is_tensor else "array": name}
    if isinstance(value, dict):
        return {"dict": [[key, _pack(item, arrays)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_pack(item, arrays) for item in value]}
    if isinstance(value, list):
        return [_pack(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any, arrays: Any) -> Any:
    match value:
        case {"tensor": name}:
            import torch

            return torch.from_numpy(arrays[name])
        case {"array": name}:
            return arrays[name]
        case {"dict": items}:
            return {key: _unpack(item, arrays) for key, item in items}
        case {"tuple": items}:
            return tuple(_unpack(item, arrays) for item in items)
        case list():
            return [_unpack(item, arrays) for item in value]
    return value
