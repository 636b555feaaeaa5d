"""What every script of the workflow does around its work."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qarena.errors import QarenaError


@contextmanager
def logged(log: str | Path) -> Iterator[None]:
    """Send qarena's logging to the file `log`, and end on a `QarenaError` with its message alone."""
    handler = logging.FileHandler(log, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logger = logging.getLogger("qarena")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    except QarenaError as error:
        logger.error("%s", error)
        sys.exit(f"error: {error}")
    except Exception:
        logger.error("%s", traceback.format_exc())
        raise
    finally:
        logger.removeHandler(handler)
        handler.close()
