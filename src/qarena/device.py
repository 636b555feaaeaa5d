"""The device on which a network trains."""

import logging
from typing import Literal, get_args

from qarena.errors import InputError, unknown

Device = Literal["auto", "cpu", "cuda"]
DEVICES = get_args(Device)

_logger = logging.getLogger(__name__)


def resolve_device(name: str) -> str:
    """`cpu` or `cuda`, for the setting `auto`, `cpu` or `cuda`."""
    if name not in DEVICES:
        raise unknown("device", name, DEVICES)
    if name == "cpu":
        return name

    import torch

    if torch.cuda.is_available():
        return "cuda"
    if name == "cuda":
        raise InputError(
            f"device: cuda, but PyTorch {torch.__version__} finds no CUDA GPU here; "
            "give the job a GPU, or set device to auto or cpu"
        )
    _logger.info("device: auto found no CUDA GPU, so this job runs on the CPU")
    return "cpu"
