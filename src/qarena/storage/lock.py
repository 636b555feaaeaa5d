"""A folder that one process at a time writes in."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from qarena.errors import QarenaError
from qarena.storage.atomic import remove_leftovers

_held: set[Path] = set()


class FolderInUse(QarenaError):
    """Another process holds the folder."""


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold `folder`, and clear what a killed run left in it. The system frees it if this process dies."""
    file = folder.resolve() / ".lock"
    with ExitStack() as stack:
        if file not in _held:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                stream = stack.enter_context(file.open("a"))
            except OSError as error:
                raise QarenaError(f"{folder}: cannot be written ({error.strerror})") from None
            if not _lock(stream):
                raise FolderInUse(f"{folder}: another run is writing here; wait, or choose another folder")
            _held.add(file)
            stack.callback(_held.remove, file)
            stack.callback(file.unlink, missing_ok=True)
            remove_leftovers(folder)
        yield


def _lock(stream: IO[str]) -> bool:
    try:
        fcntl.lockf(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other says that the file system has no locks, as on some clusters
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return os.fstat(stream.fileno()).st_nlink > 0  # or its holder has just deleted it
