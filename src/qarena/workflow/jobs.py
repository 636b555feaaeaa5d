"""What every script of the workflow does around its work."""

import atexit
import gc
import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from qarena.errors import QarenaError
from qarena.workflow.steps import Step

PROGRESS_BAR = "QARENA_PROGRESS_BAR"
"""`qarena run` sets this variable, and `snakemake` itself does not."""


def import_from_here() -> None:
    """Let a user's agent or backend be a module in the current folder. It shadows no installed package."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)


def collect_garbage_rarely() -> None:
    """Collecting while PyTorch loads or the DAG grows, and again at exit, can be a third of the time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def collect_garbage_at_exit() -> None:
    """For a process that runs a user's code, whose open files nothing else would flush."""
    atexit.unregister(gc.freeze)


def exit_without_teardown() -> NoReturn:
    """End a job that ran no user's code. Unloading the libraries takes as long as a short training."""
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


@contextmanager
def logged(log: str | Path) -> Iterator[None]:
    """Send qarena's logging to the file `log`, and end on a `QarenaError` with its message alone."""
    import_from_here()
    collect_garbage_rarely()
    handler = logging.FileHandler(log, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    terminal = logging.StreamHandler()
    terminal.addFilter(lambda record: record.levelno == logging.WARNING)  # an error is printed on the way out
    logger = logging.getLogger("qarena")
    logger.addHandler(handler)
    logger.addHandler(terminal)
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
        logger.removeHandler(terminal)
        handler.close()


@contextmanager
def recorded(snakemake: Any) -> Iterator[None]:
    """Like `logged`, for a script whose results cannot say what they were made from: it stores that."""
    step = Step.of(snakemake)
    with logged(snakemake.log[0]):
        sources = step.sources()
        yield
        step.write_record(sources)
