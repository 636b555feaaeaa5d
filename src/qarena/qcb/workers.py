"""Verifiers in processes of their own, for several cores and for a bound on time.

They are started as programs. A fork would copy a trainer's threads and GPU, and `multiprocessing`'s other
ways run the caller's script again.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from queue import LifoQueue
from typing import Any, Self

from qarena.errors import QarenaError
from qarena.qcb.verifier import Verifier

Work = Callable[[Any, Verifier], Any]
"""A module's own function, since it is sent by its name."""

STOP_SECONDS = 2
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; from qarena.qcb.workers import serve; serve(int(sys.argv[1]))"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers:
    """Up to `jobs` processes, each started when first needed, with a `Verifier(**options)`. Thread-safe."""

    def __init__(self, jobs: int, **options: Any) -> None:
        self._all = [_Worker(options) for _ in range(jobs)]
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in self._all:
            self._idle.put(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the processes. Further work starts them again."""
        for worker in self._all:
            worker.stop()

    def map(
        self, work: Work, arguments: Iterable[Any], prepare: Work | None = None, seconds: float | None = None
    ) -> Iterator[Any]:
        """Each `work(argument, verifier)`, or None after `seconds`. `prepare` runs first, untimed."""

        def call(argument: Any) -> Any:
            worker = self._idle.get()
            try:
                return worker.call(work, argument, prepare, seconds)
            finally:
                self._idle.put(worker)

        with ThreadPoolExecutor(len(self._all)) as threads:
            yield from threads.map(call, arguments)


def verified(work: Work, arguments: Iterable[Any], verifier: Verifier, jobs: int) -> Iterator[Any]:
    """`work` on each argument: with `verifier` itself for one job, and else with workers that are like it."""
    if jobs == 1:
        yield from (work(argument, verifier) for argument in arguments)
        return
    with Workers(jobs, **verifier.options) as workers:
        yield from workers.map(work, arguments)


class _Worker:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, work: Work, argument: Any, prepare: Work | None, seconds: float | None) -> Any:
        try:
            if self._process is None or self._process.poll() is not None:
                self._start()
            if prepare is not None:
                self._connection.send((prepare, argument))
                self._result()
            self._connection.send((work, argument))
            if self._connection.poll(seconds):
                return self._result()
        except (EOFError, OSError):
            self.stop()
            raise QarenaError("a verifier's process ended, most likely for want of memory") from None
        except KeyboardInterrupt:
            self.stop()
            raise
        self.stop()
        return None

    def _result(self) -> Any:
        result = self._connection.recv()
        if isinstance(result, Exception):
            raise result
        return result

    def _start(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD,
            )
        self._connection.send(self._options)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            process.kill()
            process.wait()
            self._connection.close()


def serve(descriptor: int) -> None:
    """A worker's own side. It leaves by an exception, so that its sandbox is cleared away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    connection = Connection(descriptor)
    with suppress(EOFError, ConnectionError), Verifier(**connection.recv()) as verifier:
        while True:
            work, argument = connection.recv()
            try:
                result = work(argument, verifier)
            except Exception as error:
                result = error
            connection.send(result)
