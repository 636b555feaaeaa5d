"""The least memory that a learner needs, so that settings which cannot fit are refused at once."""

import os
from typing import Any, NamedTuple

from qarena.errors import InputError

_FLOAT = 4
_PROCESS_BYTES = 100 * 2**20
_LARGE_NODE_BYTES = 32 * 2**30


class NetworkShape(NamedTuple):
    """What a task makes of a learner's network. The defaults are less than any task's."""

    inputs: int = 1
    actions: int = 1
    observation: int = 1
    paper_layers: int = 1
    environments: int = 1


def host_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def check_fit(settings: dict[str, Any], shape: NetworkShape, *, host: int, gpu: int | None = None) -> None:
    """Refuse settings that need more bytes than the host or its GPU has, by their largest part."""
    width, workers = settings["width"], settings.get("workers", 0)
    layers = shape.paper_layers if settings["layers"] == "paper" else settings["layers"]
    buffer, rollout = settings.get("buffer_size", 0), settings.get("rollout_steps", 0)
    batch = settings["batch_size"] if buffer else 0  # a rollout bounds the other learners'
    weights = _FLOAT * width * (shape.inputs + (layers - 1) * width + shape.actions)
    observation = _FLOAT * (shape.observation + shape.actions)
    on_device = {
        f"width {width} with {layers} layers": 4 * weights,  # with the gradient and Adam's two moments
        f"batch_size {batch}": _FLOAT * width * layers * batch,
        f"workers {workers}": workers * (2 * weights + _PROCESS_BYTES),
    }
    on_host = {
        f"buffer_size {buffer}": 2 * observation * buffer,
        f"rollout_steps {rollout} with {shape.environments} environments": observation
        * shape.environments
        * rollout,
    }
    for parts, available in (
        [(on_host | on_device, host)] if gpu is None else [(on_host, host), (on_device, gpu)]
    ):
        if (needed := sum(parts.values())) > available:
            raise InputError(
                f"{max(parts, key=parts.__getitem__)} cannot fit: the learner needs at least "
                f"{needed / 2**30:,.0f} GB of memory, and has {available / 2**30:,.0f} GB"
            )


def check_fit_anywhere(settings: dict[str, Any]) -> None:
    """The same before any task is built. The jobs may run on a larger machine than this one."""
    check_fit(settings, NetworkShape(), host=max(host_bytes(), _LARGE_NODE_BYTES))
