"""Where a result came from: the code, the packages and the machine."""

import importlib.metadata
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import qarena
from qarena.storage.libraries import DECISIVE

_DECISIVE = {name for names in DECISIVE.values() for name in names}


def provenance(*, every_package: bool = False) -> dict[str, Any]:
    """Without `every_package`, only those that can change a number are listed."""
    names = {found.name for found in importlib.metadata.distributions()} if every_package else _DECISIVE
    return {
        "qarena": qarena.__version__,
        "commit": _commit(),
        "python": platform.python_version(),
        "system": platform.platform(),
        "processor": _processor(),
        "cores": os.cpu_count(),
        "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30, 1),
        "gpu": _gpu(),
        "packages": {name: importlib.metadata.version(name) for name in sorted(names, key=str.lower)},
    }


def _commit() -> str | None:
    checkout = Path(qarena.__file__).parents[2]
    if (checkout / ".git").exists() and (checkout / "Snakefile").exists():
        return _output(
            "git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"
        )
    origin = importlib.metadata.distribution("qarena").read_text(
        "direct_url.json"
    )  # pip's record of a git URL
    match = re.search(r'"commit_id": "(\w+)"', origin or "")
    return match and match[1]


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    match = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return match[1] if match else platform.processor() or platform.machine()


def _gpu() -> str | None:
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        return torch.cuda.get_device_name()
    return _output("nvidia-smi", "--query-gpu=name", "--format=csv,noheader")


def _output(*command: str) -> str | None:
    if shutil.which(command[0]) is None:
        return None
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else None
