"""Users' NumPy files, opened without pickle."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from qarena.errors import InputError

MAX_BYTES = 300 * 2**20


def array_names(path: str | Path) -> list[str]:
    """The arrays of a .npz, or one empty name for a .npy."""
    if not zipfile.is_zipfile(path):
        return [""]
    with zipfile.ZipFile(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]


def load_array(path: str | Path, name: str) -> np.ndarray:
    what = f"{path}: {name or 'the array'}"
    try:
        if name:
            with np.load(path, allow_pickle=False) as arrays:
                size = arrays.zip.getinfo(f"{name}.npy").file_size
                array = arrays[name] if size <= MAX_BYTES else None
        else:
            array = np.load(path, allow_pickle=False) if Path(path).stat().st_size <= MAX_BYTES else None
    except (OSError, EOFError, KeyError, MemoryError, ValueError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{what} is damaged, or holds pickled objects, which are never loaded") from None
    if array is None:
        raise InputError(f"{what} is larger than the limit of {MAX_BYTES:,} bytes")
    if array.dtype.kind not in "iufc" or not np.isfinite(array).all():
        raise InputError(f"{what} must hold finite numbers")
    return array
