"""GPUs that PyTorch cannot use, and how a workstation's are shared. The driver's program is a stand-in."""

import os
import re
import subprocess
import sys

import pytest
import torch
from pipeline import ROOT, call

from qarena.config.torch_device import VISIBLE, resolve_device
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
        gpus.share_gpus()
    assert os.environ[VISIBLE] == ""


def test_a_job_takes_the_gpu_that_another_leaves_free(monkeypatch):
    monkeypatch.setenv("QARENA_SHARED_GPUS", "2,5")
    job = f"import os, qarena.workflow.gpus as gpus\nwith gpus.one_gpu(): print(os.environ['{VISIBLE}'])"
    with gpus.one_gpu():
        assert (os.environ[VISIBLE], subprocess.check_output([sys.executable, "-c", job])) == ("2", b"5\n")
    assert subprocess.check_output([sys.executable, "-c", job]) == b"2\n"


AGENT = """
import os
from qarena.agents.uniform import RandomAgent

class Telling(RandomAgent):
    def close(self):
        print("trained on", os.environ["CUDA_VISIBLE_DEVICES"])
"""


@pytest.mark.slow
def test_the_workflow_starts_no_more_jobs_than_its_gpus_take(tmp_path):
    (tmp_path / "telling.py").write_text(AGENT)
    (tmp_path / "sitecustomize.py").write_text(  # a probe that finds the GPUs usable
        "import os, sys\nif 'qarena.workflow.gpus' in sys.orig_argv: os._exit(0)"
    )
    runs = [f"results/default/runs/ghz3/none/telling:Telling/seed{seed}/best.qasm" for seed in (0, 1)]
    changes = "agents=[telling:Telling]", "steps=5", "cluster={jobs_per_gpu: 1}"
    command = "snakemake", *runs, "--cores", 2, "--snakefile", ROOT / "Snakefile", "--config", *changes
    output = call(tmp_path, *command, PYTHONPATH=f"{ROOT / 'src'}:{tmp_path}", **{VISIBLE: "3"})
    assert re.findall(r"Execute (\d) jobs", output) == ["1", "1"]
    assert output.count("trained on 3") == 2
