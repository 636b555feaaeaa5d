"""Results that make way for new ones, and are kept."""

import itertools
import time
from collections.abc import Iterable
from pathlib import Path

from qarena.errors import QarenaError


def new_aside(root: Path) -> Path:
    """A folder under root/replaced/ that is not there yet."""
    names = (f"{time.strftime('%Y-%m-%d')}-{number}" for number in itertools.count(1))
    return next(folder for name in names if not (folder := root / "replaced" / name).exists())


def keep_aside(paths: Iterable[Path], root: Path, aside: Path | None = None) -> Path:
    """Move files and folders of `root` to the same places in `aside`, by default a new one."""
    aside = aside or new_aside(root)
    try:
        for path in paths:
            target = aside / path.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
    except OSError as error:
        raise QarenaError(f"{path}: cannot be kept aside in {aside} ({error.strerror})") from None
    return aside
