"""The device on which a network trains."""

import logging
import os
import shutil
from collections.abc import Mapping
from typing import Any, Literal, get_args

from qarena.config.agents import AGENTS, LearnerSettings
from qarena.errors import InputError, unknown

Device = Literal["auto", "cpu", "cuda"]
DEVICES = get_args(Device)
VISIBLE = "CUDA_VISIBLE_DEVICES"
SMALL_WIDTH = 256
"""Up to this width, a run on each core does more than the few runs that can share a GPU."""

_logger = logging.getLogger(__name__)


def device_for(name: str, agent: Any, settings: Mapping[str, Any]) -> str:
    """The setting for this agent. Outside SLURM, `auto` keeps a small built-in network on the CPU."""
    is_learner = agent in AGENTS and issubclass(AGENTS[agent].settings, LearnerSettings)
    if name != "auto" or not is_learner or "SLURM_JOB_ID" in os.environ or not has_driver():
        return name
    network: Any = AGENTS[agent].settings.parse(settings, where=f"agent_settings.{agent}")
    return "cpu" if network.width <= SMALL_WIDTH else name


def resolve_device(name: str) -> str:
    """`cpu` or `cuda`, for the setting `auto`, `cpu` or `cuda`.

    A job that was given a GPU and cannot use it stops, since it would keep that GPU from others.
    """
    if name not in DEVICES:
        raise unknown("device", name, DEVICES)
    if name == "cpu":
        return name
    if (obstacle := why_no_gpu()) is None:
        return "cuda"
    has_gpu = has_driver() and given_gpus() != []
    if has_gpu and (name == "cuda" or given_gpus()):
        raise InputError(f"this job has a GPU, but {obstacle}")
    if name == "cuda":
        raise InputError(
            "device: cuda, but PyTorch finds no CUDA GPU here; "
            "give the job a GPU, or set device to auto or cpu"
        )
    if has_gpu and "SLURM_JOB_ID" not in os.environ:
        _logger.warning("this job runs on the CPU, because %s", obstacle)
    else:
        _logger.info("device: auto found no CUDA GPU, so this job runs on the CPU")
    return "cpu"


def has_driver() -> bool:
    """Whether NVIDIA's driver is installed, which is the sign of a real GPU."""
    return shutil.which("nvidia-smi") is not None


def given_gpus() -> list[str] | None:
    """The GPUs that SLURM, the workflow or the user gave this process. None if nobody has chosen."""
    if VISIBLE not in os.environ:
        return None
    return [gpu for gpu in os.environ[VISIBLE].split(",") if gpu not in ("", "-1", "NoDevFiles")]


def why_no_gpu() -> str | None:
    """Why PyTorch cannot compute on a GPU here, with the mend. None if it can."""
    import torch

    try:
        (
            torch.ones(1, device="cuda") + 1
        ).item()  # `is_available` passes a GPU that the build has no code for
    except (AssertionError, RuntimeError) as error:
        build = f"built for CUDA {torch.version.cuda}" if torch.version.cuda else "built without CUDA"
        cause = str(error).strip().partition("\n")[0]
        return (
            f"PyTorch {torch.__version__}, {build}, cannot use it ({cause}). Install a build that fits the "
            "GPU and its driver (see GPUs in docs/workflow.md), or set device to cpu"
        )
    return None
