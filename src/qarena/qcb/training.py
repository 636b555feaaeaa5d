"""Items as problems for reinforcement learning, and the verifier as its reward."""

import atexit
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from random import Random
from typing import Annotated, Any, NamedTuple

from pydantic import Field, PositiveFloat, PositiveInt

from qarena.config.base import Settings
from qarena.config.qcb import ALL_LEVELS, ItemSeed, tier_tasks
from qarena.errors import InputError
from qarena.qcb import catalogue
from qarena.qcb.item import Item, Key
from qarena.qcb.scores import Scores
from qarena.qcb.verifier import Verifier
from qarena.qcb.workers import Workers

VALID = 0.05
"""The reward of a wrong answer whose syntax is right."""
FEWEST_CX = 0.09
"""The part of a pass's reward that, in the tier `search`, needs as few CX as the reference has."""
MAX_DEFAULT_JOBS = 8

Completion = str | Sequence[dict[str, Any]]

_load_item = lru_cache(maxsize=256)(catalogue.load_item)


class _Choice(Settings):
    count: Annotated[int, Field(ge=0)]
    item_seed: ItemSeed
    max_n: PositiveInt


class _Bounds(Settings):
    jobs: PositiveInt
    seconds: PositiveFloat


class _Answer(NamedTuple):
    item_id: str
    item_seed: int
    text: str

    @property
    def item(self) -> Item:
        return _load_item(self.item_id, seed=self.item_seed)


def problems(
    tier: str = "hard",
    count: int = 100,
    item_seed: int = 0,
    *,
    tasks: Sequence[str] | None = None,
    max_n: int = ALL_LEVELS,
    chat: bool = False,
) -> list[dict[str, Any]]:
    """Up to `count` items, from each task and size in turn. The hard tier never runs out.

    Each is a dict of `prompt`, `item_id`, `item_seed` and `reference`. `tier` is "paper", "hard" or "search",
    and `tasks` and `max_n` narrow it.
    With `chat`, a prompt is a list of one message, to which a trainer applies the model's chat template.

    >>> [problem["item_id"] for problem in problems("hard", 3, item_seed=7)]
    ['hard/sat/n1/0', 'hard/colouring/n2/0', 'hard/arithmetic/n3/0']
    """
    choice = _Choice.parse({"count": count, "item_seed": item_seed, "max_n": max_n})
    items = _in_turn(_items(task, place, choice) for place, task in enumerate(tier_tasks(tier, tasks)))
    return [
        {
            "prompt": [{"role": "user", "content": item.prompt}] if chat else item.prompt,
            "item_id": item.id,
            "item_seed": choice.item_seed,
            "reference": item.reference,
        }
        for item in itertools.islice(items, choice.count)
    ]


def _items(task: str, first: int, choice: _Choice) -> Iterator[Item]:
    """From the size at `first`, so that even a few problems differ in size."""
    recipe, keys = catalogue.ALGORITHMS[task], catalogue.size_keys(task, choice.max_n, choice.item_seed)
    first %= len(keys)
    by_size = (_variants(key, recipe.variants(key)) for key in keys[first:] + keys[:first])
    items = map(recipe.build, _in_turn(by_size))
    return (item for item in items if not item.empty_passes)


def _variants(key: Key, listed: Sequence[str]) -> Iterator[Key]:
    endings = itertools.count() if key.suite == "hard" else Random(repr(key)).sample(listed, len(listed))
    return (key._replace(variant=str(ending)) for ending in endings)


def _in_turn(sources: Iterable[Iterator[Any]]) -> Iterator[Any]:
    waiting = list(sources)
    while waiting:
        source = waiting.pop(0)
        for value in itertools.islice(source, 1):
            waiting.append(source)
            yield value


class Reward:
    """`reward` with other bounds: `jobs` processes, and at most `seconds` of wall time for each answer.

    `allow_unconfined` runs an answer's Python even where the system cannot confine it.
    """

    __name__ = "qcb_reward"  # TRL logs it under this

    def __init__(
        self, *, jobs: int | None = None, seconds: float = 20, allow_unconfined: bool = False
    ) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        bounds = _Bounds.parse(
            {"jobs": min(cores, MAX_DEFAULT_JOBS) if jobs is None else jobs, "seconds": seconds}
        )
        self._seconds = bounds.seconds
        self._workers = Workers(
            bounds.jobs, allow_unconfined=allow_unconfined, simulation_seconds=bounds.seconds
        )
        atexit.register(self.close)

    def __call__(
        self,
        completions: Sequence[Completion],
        item_id: Sequence[str],
        item_seed: Sequence[int],
        **others: Any,
    ) -> list[float]:
        """The reward of each completion, as `reward` gives it."""
        return [_worth(scores) for scores in self.scores(completions, item_id, item_seed)]

    def scores(
        self, completions: Sequence[Completion], item_id: Sequence[str], item_seed: Sequence[int]
    ) -> list[Scores | None]:
        """The verifier's scores, or None for an answer that ran out of time."""
        columns = completions, item_id, item_seed
        if any(isinstance(each, str | int) for each in columns) or len(set(map(len, columns))) > 1:
            raise InputError("completions, item_id and item_seed must be lists of the same length")
        answers = list(map(_Answer, item_id, map(int, item_seed), map(_text, completions)))
        distinct = list(dict.fromkeys(answers))
        found = self._workers.map(_verify, distinct, prepare=_warm_up, seconds=self._seconds)
        return list(map(dict(zip(distinct, found, strict=True)).__getitem__, answers))

    def close(self) -> None:
        """End the processes."""
        self._workers.close()


def reward(
    completions: Sequence[Completion], item_id: Sequence[str], item_seed: Sequence[int], **others: Any
) -> list[float]:
    """Over 0.9 for a pass, 0.05 for valid code that fails, and else 0. TRL's `GRPOTrainer` can call it.

    A completion is text, or a list of messages whose last from the assistant is the answer.
    """
    return _shared()(completions, item_id, item_seed)


@cache
def _shared() -> Reward:
    return Reward()


def _text(completion: Completion) -> str:
    if isinstance(completion, str):
        return completion
    replies = [
        message.get("content") for message in completion if message.get("role", "assistant") == "assistant"
    ]
    content = replies[-1] if replies else None
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


def _worth(scores: Scores | None) -> float:
    if scores is None or scores.passed is None or 0 in (scores.qasm_syntax, scores.python_syntax):
        return 0.0
    if not scores.passed:
        return VALID
    return 1 - FEWEST_CX * (1 - 1 / max(scores.cx_ratio or 1, 1))


def _warm_up(answer: _Answer, verifier: Verifier) -> None:
    """Making the item, and starting the sandbox for its reference, are not the answer's time."""
    verifier.prepare(answer.item)


def _verify(answer: _Answer, verifier: Verifier) -> Scores:
    return verifier.verify(answer.item, answer.text)
