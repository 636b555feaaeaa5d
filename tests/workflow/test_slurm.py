"""On a real one-node SLURM, whose two GPUs are stand-in devices."""

import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from pipeline import ROOT, SMOKE, call, clone

from qarena.storage.parquet import read_table

NEEDED = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        os.geteuid() != 0 or not all(map(shutil.which, NEEDED)),
        reason="needs root and Debian's slurmctld, slurmd, slurm-client, munge and iproute2",
    ),
]

SLOW_AGENT = """
import os, time
from qarena.agents.uniform import RandomAgent

class Slow(RandomAgent):
    pause = 1  # seconds a step, so that only a resumed run can finish

    def advance(self):
        if self.search.ledger.steps == 0:
            # The limit comes first, since the warning ends any other process of the job.
            os.system("scontrol update JobId=$SLURM_JOB_ID TimeLimit=1")  # however long the start took
            os.system("scancel --signal=USR1 $SLURM_JOB_ID")  # the warning, at a known moment
        time.sleep(self.pause)
        super().advance()

    def restore(self, state):
        self.pause = 0
"""


def on_cluster(folder, *arguments):
    """Run `snakemake --profile slurm`, and return what SLURM says of each job."""
    snakemake = [
        "snakemake",
        "--profile",
        "slurm",
        "--slurm-init-seconds-before-status-checks",
        "2",
        *arguments,
    ]
    script = f"{shlex.join(snakemake)} && scontrol --oneliner show job > jobs.txt"
    with tempfile.TemporaryDirectory() as state:  # short, for munge's socket
        Path(state).chmod(0o755)
        call(folder, ROOT / "tests/slurm-cluster", state, "sh", "-c", script)
    lines = (folder / "jobs.txt").read_text().splitlines()
    return [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines]


def summary_of(agent, task="h2"):
    return f"results/smoke/runs/{task}/none/{agent}/seed0/summary.parquet"


def test_a_learner_gets_a_gpu_and_short_steps_stay_local(tmp_path):
    jobs = on_cluster(clone(tmp_path), summary_of("ppo"), summary_of("random"), *SMOKE)
    asked = {
        (job["Partition"], job.get("TresPerJob"), job["MinMemoryNode"], job["TimeLimit"]) for job in jobs
    }
    assert len(jobs) == 2  # the Hamiltonian is no job
    assert asked == {("gpu", "gres:gpu:1", "3000M", "00:20:00"), ("cpu", None, "3000M", "00:20:00")}
    log = (tmp_path / "results/smoke/logs/train/h2/none/ppo/seed0.log").read_text()
    (device,) = read_table(tmp_path / summary_of("ppo"))["device"]
    assert f"on the device {device}" in log
    assert ("found no CUDA GPU" in log) == (device == "cpu")


def test_on_cpus_alone_a_job_that_hits_the_time_limit_resumes_under_it_and_needs_no_retry(tmp_path):
    (clone(tmp_path) / "slow.py").write_text(SLOW_AGENT)
    (tmp_path / "site.yaml").write_text("{device: cpu, cluster: {minutes: 15}, agents: ['slow:Slow']}")
    # The agent sends the only warning.
    (tmp_path / "site").mkdir()
    (tmp_path / "site/config.yaml").write_text("""set-resources: {train: {slurm_extra: "'--nice=1'"}}""")
    jobs = on_cluster(
        tmp_path, summary_of("slow:Slow", "vqc3"), "--profile", "site", "--retries=0", *SMOKE, "site.yaml"
    )
    (first_log,) = tmp_path.glob(".snakemake/slurm_logs/**/1.log")
    assert "ended by SIGTERM; the same command will resume" in first_log.read_text()
    history = [(job["JobState"], job["TimeLimit"], job["MinMemoryNode"]) for job in jobs]
    assert history == [("TIMEOUT", "00:01:00", "3000M"), ("COMPLETED", "00:15:00", "3000M")]
    assert {(job["Partition"], job.get("TresPerJob")) for job in jobs} == {("cpu", None)}
    assert read_table(tmp_path / summary_of("slow:Slow", "vqc3"))["steps"].tolist() == [400]
