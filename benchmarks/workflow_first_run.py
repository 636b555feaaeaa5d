"""The default experiment's CPU time, with compilation but not the install."""

import os
import sys
import tempfile
from pathlib import Path

from measure import cost_of


def busy_seconds() -> float:
    """Of the whole machine, since a job may be no child of ours. So nothing else must run."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


with tempfile.TemporaryDirectory() as folder:
    start = busy_seconds()
    cost = cost_of(
        "env", f"NUMBA_CACHE_DIR={folder}/kernels", sys.executable, "-m", "qarena", "run", folder=folder
    )
    print(f"{(busy_seconds() - start) / 60:.1f} CPU-minutes in {cost.seconds / 60:.1f} minutes")
