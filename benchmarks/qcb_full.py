"""Generate and verify the full set, one process a shard as the workflow does, and count what it holds.

Give a folder to keep the shards and tables in; otherwise they are thrown away.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from qarena.analysis.qcb.tables import write_tables
from qarena.config.qcb import QcbSettings
from qarena.storage.parquet import read_table

SETTINGS = QcbSettings(max_n=None, per_size=None, shards=16)
JOB = """
import sys
from qarena.config.qcb import QcbSettings
from qarena.qcb.dataset import write_shard
write_shard(QcbSettings.model_validate_json(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
"""


def run_shard(shard: int, path: Path) -> tuple[float, float]:
    """CPU seconds, with the sandbox's; and the peak megabytes of the job's largest process."""
    command = [sys.executable, "-c", JOB, SETTINGS.model_dump_json(), str(shard), str(path)]
    job = subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
    _, status, usage = os.wait4(job.pid, 0)
    if status:
        sys.exit(f"shard {shard} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(root: Path) -> None:
    shards = [root / "shards" / f"shard-{shard:03d}.parquet" for shard in range(SETTINGS.shards)]
    seconds, megabytes = zip(*(run_shard(*each) for each in enumerate(shards)), strict=True)
    write_tables(shards, SETTINGS.model_dump(mode="json"), root)
    table = read_table(root / "tables" / "qcb_algorithms.parquet")
    print(table.to_string(index=False), end="\n\n")
    print(table.loc[:, "items":"references_passed"].sum().to_string(), end="\n\n")
    print(
        f"{sum(seconds) / 60:.1f} core-minutes in {len(shards)} jobs; largest process {max(megabytes):.0f} MB"
    )
    print(f"{sum(shard.stat().st_size for shard in shards) / 2**20:.0f} MB of Parquet")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else folder))
