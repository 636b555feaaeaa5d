"""Results that make way for new ones, and are kept."""

import itertools
import time
from collections.abc import Iterable
from pathlib import Path

from qarena.errors import QarenaError


def keep_aside(paths: Iterable[Path], root: Path) -> Path:
    """Move files and folders of `root` to the same places in a new folder under root/replaced/."""
    names = (f"{time.strftime('%Y-%m-%d')}-{number}" for number in itertools.count(1))
    aside = next(folder for name in names if not (folder := root / "replaced" / name).exists())
    try:
        for path in paths:
            target = aside / path.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
    except OSError as error:
        raise QarenaError(f"{path}: cannot be kept aside in {aside} ({error.strerror})") from None
    return aside
