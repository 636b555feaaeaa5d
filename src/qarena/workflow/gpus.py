"""A workstation's GPUs, dealt out to the workflow's jobs as a cluster's scheduler would."""

import contextlib
import itertools
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from qarena.config.torch_device import VISIBLE, given_gpus, has_driver, why_no_gpu
from qarena.errors import InputError
from qarena.storage.lock import FolderInUse, claimed

_SHARED = "QARENA_SHARED_GPUS"
_SLOTS = Path(".snakemake/gpu-slots")


def share_gpus() -> int:
    """Offer this machine's GPUs to the jobs that this process starts, and count them.

    If PyTorch cannot use them, the jobs get none, and `InputError` says why.
    """
    listed = _output("nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader") if has_driver() else ""
    given = given_gpus()
    gpus = listed.split() if given is None or not listed else given
    # In another process, since one that has started CUDA cannot fork, and keeps some of the GPU's memory.
    if gpus and (obstacle := _output(sys.executable, "-P", "-m", __name__)):
        os.environ[VISIBLE] = ""
        raise InputError(f"this machine has a GPU, but {obstacle}")
    os.environ[_SHARED] = ",".join(gpus)
    return len(gpus)


@contextlib.contextmanager
def one_gpu(wanted: bool = True) -> Iterator[None]:
    """Show CUDA only one of the shared GPUs. Jobs hold numbered slots, which go round the GPUs."""
    gpus = [gpu for gpu in os.environ.get(_SHARED, "").split(",") if gpu]
    with contextlib.ExitStack() as stack:
        for slot, gpu in enumerate(itertools.cycle(gpus if wanted else ())):
            with contextlib.suppress(FolderInUse):
                stack.enter_context(claimed(_SLOTS / str(slot)))
                os.environ[VISIBLE] = gpu
                break
        yield


def _output(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else ""


if __name__ == "__main__":
    print(why_no_gpu() or "")
