"""A process that imports the heavy libraries once, and forks for each job on this machine.

Importing PyTorch, Numba and pandas takes seconds, which is most of a short job. Snakemake still starts each
job's script. The script hands itself over, passes signals on, and ends as its fork does; if it is killed, so
is the fork.
"""

import atexit
import contextlib
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NoReturn

ADDRESS = "QARENA_JOB_SERVER"
"""The variable that holds the server's socket, in a folder that only its user can enter."""

_STREAMS = (0, 1, 2)


def start_server() -> None:
    """Serve the jobs that this process starts, until it ends. Nothing is loaded before the first one asks."""
    folder = tempfile.TemporaryDirectory(prefix="qarena-")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(f"{folder.name}/jobs")
        except (
            OSError
        ):  # a socket's path is limited to about 100 bytes; the jobs then load their own libraries
            return
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            process_group=0,  # Ctrl-C is for the jobs
            env=os.environ
            | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        )
    os.environ[ADDRESS] = f"{folder.name}/jobs"
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)


def hand_over() -> None:
    """Let the server run this script from its start, and exit as that does.

    Without a server it only returns.
    """
    if (address := os.environ.pop(ADDRESS, None)) is None:
        return
    job = {
        "argv": sys.argv,
        "folder": str(Path.cwd()),
        "environment": dict(os.environ),
        "group": os.getpgrp(),
    }
    try:
        with socket.socket(socket.AF_UNIX) as channel:
            channel.connect(address)
            socket.send_fds(channel, [b"."], _STREAMS)
            server = Connection(channel.detach())
        server.send_bytes(json.dumps(job).encode())
        worker = int(server.recv_bytes())
    except (OSError, EOFError):  # it could not load; the job will say why, if it needs what is broken
        return

    def pass_on(number: int, frame: object) -> None:
        # The terminal's Ctrl-C reaches the fork by itself, and a second one would not wait for the
        # checkpoint.
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, signal.SIGTERM if number == signal.SIGINT else number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        signal.signal(number, pass_on)
    status = int(server.recv_bytes())
    if status < 0:
        sys.exit(f"error: the job was ended by {signal.Signals(-status).name}")
    sys.exit(status)


def _serve(listener: socket.socket) -> socket.socket:
    """Fork for each job until Snakemake ends. Only a fork returns, with its job's channel."""
    loaded = False
    while sys.stdin not in wait([listener, sys.stdin]):  # type: ignore[list-item]
        if not loaded:
            _load()
            loaded = True
        channel, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return channel
        channel.close()
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def _load() -> None:
    gc.disable()
    from qarena.config.run import SEARCH_CODE
    from qarena.runs.warm import compile_learners, load_libraries
    from qarena.storage.hashes import code_hash

    code_hash(
        *SEARCH_CODE
    )  # reads the files now, so that a later edit is in no stamp of the code loaded here
    load_libraries()
    if os.fork() == 0:  # a process in which PyTorch has computed a gradient may not fork again
        try:
            compile_learners()
        finally:
            os._exit(0)
    os.wait()
    gc.freeze()
    gc.enable()


def _run(channel: socket.socket) -> None:
    """Run a job's script in a fork, which another one watches."""
    _, streams, _, _ = socket.recv_fds(channel, 1, len(_STREAMS))
    client = Connection(channel.detach())
    job = json.loads(client.recv_bytes())
    if worker := os.fork():
        _watch(client, worker)
    client.close()
    for stream, number in zip(streams, _STREAMS, strict=True):
        os.dup2(stream, number)
        os.close(stream)
    with contextlib.suppress(PermissionError):
        os.setpgid(0, job["group"])
    os.chdir(job["folder"])
    os.environ.clear()
    os.environ.update(job["environment"])
    sys.argv = job["argv"]
    # A new process would not share its unseeded random numbers with the other jobs.
    sys.modules["numpy"].random.seed()
    sys.modules["torch"].default_generator.seed()
    runpy.run_path(sys.argv[0], run_name="__main__")


def _watch(client: Connection, worker: int) -> NoReturn:
    def end_with_client() -> None:
        client.poll(None)
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, signal.SIGKILL)

    threading.Thread(target=end_with_client, daemon=True).start()
    with contextlib.suppress(OSError):
        client.send_bytes(str(worker).encode())
    status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    with contextlib.suppress(OSError):
        client.send_bytes(str(status).encode())
    os._exit(0)


if __name__ == "__main__":
    sys.path.pop(0)  # the current folder shadows no installed package, as in a job of its own
    _run(_serve(socket.socket(fileno=int(sys.argv[1]))))
