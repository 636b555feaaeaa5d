"""The cost of QCircuitBench's items, and of the controls that stand beside language models."""

import itertools
import time
import zlib
from collections.abc import Iterator

from qarena.config.llm import CONTROLS
from qarena.config.qcb import SHARD_MINUTES
from qarena.qcb.catalogue import load_item
from qarena.qcb.dataset import selected_ids
from qarena.qcb.llm.prompts import choose_items
from qarena.qcb.verifier import Verifier
from qarena.workflow.estimate.cost import Cost
from qarena.workflow.experiment import Experiment

_SAMPLES = 2  # of each task


def item_costs(settings: Experiment) -> Iterator[Cost]:
    """The cost of the shards."""
    shards = settings.qcb.shards
    total, size = _verified(selected_ids(settings.qcb), settings.qcb.seed)
    yield Cost("qcb", "a shard", shards, total / shards, size / shards, SHARD_MINUTES)


def control_costs(settings: Experiment) -> Iterator[Cost]:
    """The cost of grading the controls. What a model takes cannot be told without asking it."""
    if settings.llm.controls:
        total, size = _verified([item.id for item in choose_items(settings.llm)], 0)
        count = len(CONTROLS)
        yield Cost("llm", "the controls", 1, count * total, count * size, settings.llm.control_minutes)


def _verified(ids: list[str], seed: int) -> tuple[float, float]:
    """The seconds to make and verify all these items, and their bytes, from a few of each task."""
    seconds = size = 0.0
    with Verifier(allow_unconfined=True) as verifier:  # the references are this package's own code
        first = load_item(ids[0], seed=seed)
        verifier.verify(first, first.reference)  # starts the sandbox
        for _, group in itertools.groupby(ids, key=lambda item_id: item_id.split("/")[:2]):
            task = list(group)
            for sample in range(_SAMPLES):
                start = time.perf_counter()  # the sandbox's time is another process's
                item = load_item(task[(2 * sample + 1) * len(task) // (2 * _SAMPLES)], seed=seed)
                verifier.verify(item, item.reference)
                seconds += (time.perf_counter() - start) * len(task) / _SAMPLES
                size += len(zlib.compress((item.prompt + item.reference).encode())) * len(task) / _SAMPLES
    return seconds, size
