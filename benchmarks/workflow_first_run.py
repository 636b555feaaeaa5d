"""The default experiment's CPU time, with compilation but not the install, against the first release."""

import os
import tempfile
from pathlib import Path

from measure import RELEASE, ROOT, cost_of, python_of, released_tree


def busy_seconds() -> float:
    """Of the whole machine, since a job may be no child of ours. So nothing else must run."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def first_run(tree: Path) -> tuple[float, float]:
    """CPU and wall-clock minutes."""
    with tempfile.TemporaryDirectory() as folder:
        start = busy_seconds()
        command = "env", f"NUMBA_CACHE_DIR={folder}/kernels", *python_of(tree), "-m", "qarena", "run"
        seconds = cost_of(*command, folder=folder).seconds
        return (busy_seconds() - start) / 60, seconds / 60


(before, waited), (now, wait) = first_run(released_tree()), first_run(ROOT)
print(f"{RELEASE}: {before:.1f} CPU-minutes in {waited:.1f} minutes")
print(f"now: {now:.1f} CPU-minutes in {wait:.1f} minutes, which is {now / before:.0%}")
