"""The processes of A3C's workers, from the run's side and from their own.

A fork starts at once. Where that is not safe, a worker is a new program, which takes seconds to load.
`multiprocessing`'s own way to start one would run the caller's script again.
"""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn

import cloudpickle
import torch

from qarena.agents.a3c_worker import Assignment, work
from qarena.errors import InputError, QarenaError
from qarena.storage.recorder import RECORDER

# A scheduler signals every process. The run saves, and then ends its workers.
_LEFT_TO_RUN = signal.SIGINT, signal.SIGTERM, signal.SIGUSR1
_PROGRAM = f"""
import gc, sys
gc.set_threshold(200_000)  # or collecting takes a quarter of the time to load PyTorch
sys.path[:] = sys.argv[2:]
from {__name__} import serve
serve(int(sys.argv[1]))
"""


def can_fork() -> bool:
    """Whether a fork is sure to train. It has none of its parent's threads, and macOS does not survive it.

    Beside any accelerator, PyTorch starts threads at its first backward pass, even one on the CPU.
    """
    graph_nodes_so_far = torch.autograd._get_sequence_nr()
    has_threads = threading.active_count() > 1 or torch.cuda.is_initialized()
    return sys.platform == "linux" and not has_threads and graph_nodes_so_far == 0


class Workers:
    def __init__(self) -> None:
        self.pids: dict[Connection, int] = {}

    def start(self, assignments: list[Assignment]) -> None:
        """Start a worker for each assignment, and wait until all are ready."""
        if assignments[0].device == "cpu" and can_fork():
            for assignment in assignments:
                self._fork(assignment)
        else:
            packed = list(map(_packed, assignments))
            for connection, message in zip([self._spawn() for _ in packed], packed, strict=True):
                self.send(connection, bytes(multiprocessing.current_process().authkey))
                self.send(connection, message)
        for connection in self.pids:
            self.receive(connection)

    def waiting(self) -> list[Any]:
        """The connections of the workers that have something to say, once there is one."""
        return wait(list(self.pids))

    def send(self, connection: Connection, message: Any) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` will say why
            connection.send(message)

    def receive(self, connection: Connection) -> Any:
        """A worker's next message. If it has failed, its error is raised here."""
        try:
            message = connection.recv()
        except (EOFError, ConnectionError):
            status = os.waitstatus_to_exitcode(os.waitpid(self.pids.pop(connection), 0)[1])
            cause = f"by {signal.Signals(-status).name}" if status < 0 else f"with exit status {status}"
            hint = "; it may have run out of memory" if status == -signal.SIGKILL else ""
            raise QarenaError(f"an A3C worker ended early, {cause}{hint}") from None
        if isinstance(message, Exception):
            raise message
        return message

    def close(self) -> None:
        while self.pids:
            connection, pid = self.pids.popitem()
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            connection.close()

    def _fork(self, assignment: Assignment) -> None:
        ours, theirs = Pipe()
        sys.stdout.flush()  # or the fork may print it again
        if (pid := os.fork()) == 0:
            signal.pthread_sigmask(signal.SIG_BLOCK, _LEFT_TO_RUN)
            for connection in (ours, *self.pids):
                connection.close()
            serve(theirs.fileno(), assignment)
        theirs.close()
        self.pids[ours] = pid

    def _spawn(self) -> Connection:
        ours, theirs = Pipe()
        with theirs:
            os.set_inheritable(theirs.fileno(), True)
            command = [sys.executable, "-c", _PROGRAM, str(theirs.fileno()), *map(str, sys.path)]
            self.pids[ours] = os.posix_spawn(sys.executable, command, os.environ, setsigmask=_LEFT_TO_RUN)
        return ours


def _packed(assignment: Assignment) -> tuple[bytes, Any]:
    """What the caller's script defines goes by value, and the network's memory is shared."""
    try:
        return cloudpickle.dumps(assignment._replace(shared=None)), assignment.shared
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"the task, with its reward, cannot be sent to A3C's workers: {error}") from None


def serve(descriptor: int, assignment: Assignment | None = None) -> NoReturn:
    """Work until the run's end of the pipe closes, as it does even when the run is killed."""
    run = Connection(descriptor)
    try:
        if assignment is None:
            RECORDER.join()  # a user's reward may read files
            multiprocessing.current_process().authkey = run.recv()  # it unlocks the shared memory
            values, shared = run.recv()
            assignment = pickle.loads(values)._replace(shared=shared)
        work(assignment, run)
    except Exception as error:
        run.send(_for_the_run(error))
    finally:
        os._exit(1)  # a fork must not return into its parent's code


def _for_the_run(error: Exception) -> Exception:
    """The error with its traceback as a note, or only that if it would not survive the pipe."""
    note = f"In an A3C worker:\n{traceback.format_exc().rstrip()}"
    try:
        error.add_note(note)
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(note)
