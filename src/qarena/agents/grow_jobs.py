"""`grow` in several processes. Each searches on its own, and step s of the run is the turn of job s mod n."""

from __future__ import annotations

import contextlib
import multiprocessing
import queue
import signal
import sys
from typing import Any, NamedTuple, Protocol

from qarena.agents.budget import Budget
from qarena.agents.search import Search
from qarena.compiled import working_cpu_clock
from qarena.errors import QarenaError
from qarena.growth.grow import Grower
from qarena.simulation import meter
from qarena.tasks.task import Evaluation

_BATCHES_AHEAD = 1000
_BATCH_SECONDS = 0.05
"""Long enough that sending a batch costs little, and short enough that the run ends on time."""
_WARM_UP = 30


class Searcher(Protocol):
    """What a job needs of `grow`."""

    search: Search
    grower: Grower

    def step(self, budget: Budget) -> tuple[Evaluation | None, int]: ...
    def own_state(self) -> dict[str, Any]: ...
    def restore_own(self, state: dict[str, Any]) -> None: ...


class _Batch(NamedTuple):
    before: dict[str, Any]
    """The job's state at the first of these steps."""
    found: list[tuple[Evaluation | None, int]]
    cpu_seconds: float


class Jobs:
    """The jobs run ahead and never wait for each other, so the records depend on no clock."""

    def __init__(self, searcher: Searcher, count: int) -> None:
        self._searcher, self._count = searcher, count
        self._starts: list[tuple[int, dict[str, Any]] | None] = [None] * count
        """Of each job's batch: its first turn, and the state then."""
        self._batches: list[_Batch | None] = [None] * count
        self._processes: list[Any] = []
        self._queues: list[Any] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_processes": [], "_queues": []}

    def step(self, budget: Budget) -> tuple[Evaluation | None, int]:
        """What the job whose turn it is has found, and in how many simulations."""
        if not self._processes:
            self._start(budget)
        turn, job = divmod(budget.steps, self._count)
        start, batch = self._starts[job], self._batches[job]
        first = start[0] if start else 0
        while batch is None or turn >= first + len(batch.found):
            first += len(batch.found) if batch else 0
            batch = self._batches[job] = self._receive(job)
            self._starts[job] = first, batch.before
            budget.add_cpu_seconds(batch.cpu_seconds)
        return batch.found[turn - first]

    def state(self) -> dict[str, Any]:
        return {"jobs": self._starts}

    def restore(self, state: dict[str, Any]) -> None:
        self._starts = [start and (start[0], start[1]) for start in state["jobs"]]

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()

    @meter.free()
    def _start(self, budget: Budget) -> None:
        grower = self._searcher.grower
        warming = Grower(grower.space, grower.settings, 0)
        for _ in range(_WARM_UP):  # or each job would compile, and in the budget's time
            warming.step()
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        queues = [context.Queue(_BATCHES_AHEAD) for _ in self._starts]
        for job, (start, batches) in enumerate(zip(self._starts, queues, strict=True)):
            arguments = self._searcher, job, start and start[1], batches
            self._processes.append(context.Process(target=_work, args=arguments, daemon=True))
            self._processes[-1].start()
        self._queues = queues

    def _receive(self, job: int) -> _Batch:
        while self._processes[job].is_alive():
            with contextlib.suppress(queue.Empty):
                if isinstance(batch := self._queues[job].get(timeout=1), QarenaError):
                    raise batch
                return batch
        raise QarenaError(f"job {job} of the search ended with the status {self._processes[job].exitcode}")


def _work(searcher: Searcher, job: int, state: dict[str, Any] | None, batches: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):  # the run itself ends its jobs
        signal.signal(number, signal.SIG_IGN)
    batches.cancel_join_thread()
    search, grower, parent = searcher.search, searcher.grower, multiprocessing.parent_process()
    searcher.grower = Grower(grower.space, grower.settings, [search.seed, job] if job else search.seed)
    if state is not None:
        searcher.restore_own(state)
    budget = search.ledger  # this process's copy, which only spares the run what it would not keep
    message: _Batch | QarenaError | None = None
    while parent is not None and parent.is_alive():
        try:
            message = message or _batch(searcher, budget)
            batches.put(message, timeout=1)
            message = None
        except queue.Full:
            continue
        except QarenaError as error:
            message = error


def _batch(searcher: Searcher, budget: Budget) -> _Batch:
    before, began, found = searcher.own_state(), working_cpu_clock(), []
    while working_cpu_clock() < began + _BATCH_SECONDS:
        found.append(searcher.step(budget))
        if (evaluation := found[-1][0]) is not None:
            budget.offer(evaluation)
    return _Batch(before, found, working_cpu_clock() - began)
