"""A workstation's GPUs, dealt out to the workflow's jobs as a cluster's scheduler would."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from qarena.config.torch_device import VISIBLE, given_gpus, has_driver, why_no_gpu
from qarena.errors import InputError
from qarena.storage.lock import FolderInUse, claimed

_SHARED = "QARENA_SHARED_GPUS"
_SLOTS = Path(".snakemake/gpu-slots")
_WHOLE = "whole"
_POLL_SECONDS = 0.2


def share_gpus(per_gpu: int) -> int:
    """Offer this machine's GPUs to this process's jobs, each in `per_gpu` slots, and count them.

    If PyTorch cannot use them, the jobs get none, and `InputError` says why.
    """
    listed = _output("nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader") if has_driver() else ""
    given = given_gpus()
    gpus = listed.split() if given is None or not listed else given
    # In another process, since one that has started CUDA cannot fork, and keeps some of the GPU's memory.
    if gpus and (obstacle := _output(sys.executable, "-P", "-m", __name__)):
        os.environ[VISIBLE] = ""
        raise InputError(f"this machine has a GPU, but {obstacle}")
    os.environ[_SHARED] = json.dumps([gpus, per_gpu])
    return len(gpus)


@contextlib.contextmanager
def one_gpu(slots: int) -> Iterator[None]:
    """Show CUDA only one of the shared GPUs, and hold `slots` of that one's.

    Snakemake counts the slots of all GPUs together, so a job that wants a whole one may have to wait here.
    """
    gpus, per_gpu = json.loads(os.environ.get(_SHARED, "[[], 0]"))
    with contextlib.ExitStack() as held:
        if gpus and slots:
            take = _take_whole if slots == per_gpu > 1 else _take_slot
            while (number := take(held, len(gpus), per_gpu)) is None:
                time.sleep(_POLL_SECONDS)
            os.environ[VISIBLE] = gpus[number]
        yield


def _take_slot(held: contextlib.ExitStack, count: int, per_gpu: int) -> int | None:
    """Slots are dealt round the GPUs, but for those on which a job waits to be alone."""
    places = itertools.product(range(per_gpu), range(count))
    return next((gpu for slot, gpu in places if _is_free(gpu, _WHOLE) and _claim(held, gpu, slot)), None)


def _take_whole(held: contextlib.ExitStack, count: int, per_gpu: int) -> int | None:
    """Reserve the emptiest GPU, and wait for the jobs on it to end."""
    by_use = sorted(range(count), key=lambda gpu: sum(not _is_free(gpu, slot) for slot in range(per_gpu)))
    gpu = next((gpu for gpu in by_use if _claim(held, gpu, _WHOLE)), None)
    for slot in range(per_gpu):
        while gpu is not None and not _claim(held, gpu, slot):
            time.sleep(_POLL_SECONDS)
    return gpu


def _is_free(gpu: int, slot: int | str) -> bool:
    with contextlib.ExitStack() as briefly:
        return _claim(briefly, gpu, slot)


def _claim(held: contextlib.ExitStack, gpu: int, slot: int | str) -> bool:
    try:
        held.enter_context(claimed(_SLOTS / f"{gpu}-{slot}"))
    except FolderInUse:
        return False
    return True


def _output(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else ""


if __name__ == "__main__":
    print(why_no_gpu() or "")
