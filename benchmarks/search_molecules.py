"""`qarena search FILE` with no options, beside the baselines that it prints."""

import sys
import tempfile
from pathlib import Path

from measure import cost_of

MOLECULES = {
    "lih.xyz": "2\n\nLi 0 0 0\nH 0 0 1.6\n",
    "h4.xyz": "4\n\nH 0 0 0\nH 0 0 1.5\nH 0 0 3.0\nH 0 0 4.5\n",
}

with tempfile.TemporaryDirectory() as folder:
    for name, text in MOLECULES.items():
        Path(folder, name).write_text(text)
        cost = cost_of(sys.executable, "-m", "qarena", "search", name, folder=folder)
        print(f"{name}: {cost.seconds:.0f} s, {cost.cpu_seconds:.0f} s of CPU")
        print(cost.output[cost.output.rindex(" method ") : cost.output.rindex("Circuit:")], flush=True)
