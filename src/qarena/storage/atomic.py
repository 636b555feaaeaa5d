"""Files that appear whole or not at all."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qarena.errors import QarenaError


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, and rename it to `path` if the block ends well."""
    path = Path(path)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_leftovers(path.parent, glob.escape(path.name))
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())  # a network file system may report a full disk only here
        temporary.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise QarenaError(f"{path}: cannot be written ({cause}); the file was left as it was") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_leftovers(folder: Path, pattern: str = "*") -> None:
    """Delete the temporary files that a killed process left for the names that match `pattern`."""
    for file in folder.glob(f".{pattern}.[0-9]*.tmp"):
        file.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
