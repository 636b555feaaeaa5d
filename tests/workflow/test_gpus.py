"""GPUs that PyTorch cannot use, and how a workstation's are shared. The driver's program is a stand-in."""

import json
import os
import re
import select
import subprocess
import sys
import time

import pytest
import torch
from pipeline import ROOT, workflow

from qarena.config.torch_device import VISIBLE, device_for, resolve_device
from qarena.errors import InputError
from qarena.workflow import gpus

no_cuda = pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA GPU")


@pytest.fixture(autouse=True)
def driver(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (program := tmp_path / "bin/nvidia-smi").write_text("#!/bin/sh\necho GPU-a; echo GPU-b\n")
    program.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    for name in (VISIBLE, "QARENA_SHARED_GPUS", "SLURM_JOB_ID"):
        monkeypatch.setenv(name, "")  # so that it is put back
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    "cause", ["The NVIDIA driver on your system is too old", "no kernel image is available"]
)
def test_a_job_that_holds_a_gpu_which_it_cannot_use_stops_with_the_cause_and_the_mend(monkeypatch, cause):
    def refuse(*arguments, **options):
        raise RuntimeError(f"{cause}\nMany more lines")

    monkeypatch.setattr(torch, "ones", refuse)
    monkeypatch.setenv(VISIBLE, "0")
    with pytest.raises(
        InputError, match=rf"has a GPU, but .*\({cause}\)\. Install a build .* device to cpu$"
    ):
        resolve_device("auto")
    assert resolve_device("cpu") == "cpu"


@no_cuda
def test_a_job_that_holds_no_gpu_takes_the_cpu_and_warns_if_the_machine_has_one(monkeypatch, caplog):
    assert resolve_device("auto") == "cpu"
    assert "runs on the CPU, because PyTorch" in caplog.text
    caplog.clear()
    monkeypatch.setenv(VISIBLE, "")
    assert (resolve_device("auto"), caplog.text) == ("cpu", "")


@no_cuda
def test_a_workstations_jobs_get_no_gpu_that_pytorch_cannot_use():
    with pytest.raises(InputError, match="this machine has a GPU, but PyTorch"):
        gpus.share_gpus(4)
    assert os.environ[VISIBLE] == ""


JOB = f"""
import os, sys
from qarena.workflow.gpus import one_gpu
with one_gpu(int(sys.argv[1])):
    print(os.environ["{VISIBLE}"], flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def start(monkeypatch):
    """Starts a job that holds so many slots, of the three on each of two GPUs, until its input ends."""
    monkeypatch.setenv("QARENA_SHARED_GPUS", json.dumps([["2", "5"], 3]))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = []
    yield (
        lambda slots: (
            jobs.append(subprocess.Popen([sys.executable, "-c", JOB, str(slots)], **pipes)) or jobs[-1]
        )
    )
    for job in jobs:
        with job:
            job.kill()


def gpu_of(job):
    return job.stdout.readline().strip()


def started(start, *wanted):
    """Jobs that want so many slots, each started once the last has its GPU, and those GPUs."""
    pairs = [(job := start(slots), gpu_of(job)) for slots in wanted]
    return map(list, zip(*pairs, strict=True))


def test_a_job_takes_the_gpu_that_another_leaves_free(start):
    jobs, given = started(start, 1, 1)
    assert given == ["2", "5"]
    jobs[0].communicate()
    assert gpu_of(start(1)) == "2"


def test_a_language_model_has_a_gpu_to_itself(start):
    jobs, given = started(start, 3, 1, 1)
    assert given == ["2", "5", "5"]
    for job in jobs[1:]:
        job.communicate()
    assert gpu_of(start(3)) == "5"


def test_a_language_model_waits_for_the_emptiest_gpu_which_takes_no_new_job(start, tmp_path):
    jobs, given = started(start, 1, 1, 1)
    assert given == ["2", "5", "2"]
    model = start(3)
    while not (tmp_path / ".snakemake/gpu-slots/1-whole/.lock").exists():
        assert model.poll() is None
        time.sleep(0.05)
    assert gpu_of(start(1)) == "2"
    assert not select.select([model.stdout], [], [], 0)[0]
    jobs[1].communicate()
    assert gpu_of(model) == "5"


@pytest.mark.parametrize(
    ("name", "agent", "settings", "outside", "under_slurm"),
    [
        ("auto", "ppo", {}, "cpu", "auto"),
        ("auto", "dqn", {"width": 1000}, "auto", "auto"),
        ("auto", "mine:Mine", {"width": 8}, "auto", "auto"),
        ("cuda", "ppo", {}, "cuda", "cuda"),
    ],
)
def test_outside_slurm_auto_keeps_a_small_network_on_the_cpu(
    monkeypatch, name, agent, settings, outside, under_slurm
):
    assert device_for(name, agent, settings) == outside
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    assert device_for(name, agent, settings) == under_slurm


AGENT = """
import os
from qarena.agents.uniform import RandomAgent

class Telling(RandomAgent):
    def close(self):
        print("trained on", os.environ["CUDA_VISIBLE_DEVICES"])
"""


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "at_once"), [("telling:Telling", ["1", "1"]), ("a2c", ["2"])])
def test_a_gpu_limits_only_the_jobs_that_use_it(tmp_path, agent, at_once):
    (tmp_path / "telling.py").write_text(AGENT)
    (tmp_path / "sitecustomize.py").write_text(  # a probe that finds the GPUs usable
        "import os, sys\nif 'qarena.workflow.gpus' in sys.orig_argv: os._exit(0)"
    )
    runs = [f"results/default/runs/ghz3/none/{agent}/seed{seed}/best.qasm" for seed in (0, 1)]
    options = "--cores", 2, "--config", f"agents=[{agent}]", "steps=5", "cluster={jobs_per_gpu: 1}"
    output = workflow(tmp_path, *runs, *options, PYTHONPATH=f"{ROOT / 'src'}:{tmp_path}", **{VISIBLE: "3"})
    assert re.findall(r"Execute (\d) jobs", output) == at_once
    assert output.count("trained on 3") == (0 if agent == "a2c" else 2)
