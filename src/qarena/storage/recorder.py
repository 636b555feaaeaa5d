"""Notes what a user's code reads: files, modules, libraries and environment variables.

Python's audit events show the files and modules, and a subclass of `os.environ`'s class the variables. A file
that compiled code opens by its name, as HDF5 does, raises no event.
"""

import atexit
import contextlib
import functools
import importlib.metadata
import json
import os
import re
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from qarena.errors import InputError
from qarena.storage.hashes import is_installed, module_file, own_modules
from qarena.storage.reads import ABSENT, Reads, hash_of, variable_hash
from qarena.storage.syntax_tree import syntax_tree

_NOTES = "QARENA_READS"
"""The variable that names the temporary file of notes, to which a run's worker processes add theirs."""
_PLACES_A_JOB = re.compile(
    r"(SLURM|SLURMD|SRUN|PBS|LSB|SGE|OMPI|PMIX?|CONDA|SNAKEMAKE)_\w+|\w+_(VISIBLE_DEVICES|(NUM|MAXIMUM)_THREADS)"
    r"|TMP|TMPDIR|TEMP|TEMPDIR|HOSTNAME|PATH|PYTHONPATH|PWD|OLDPWD|SHLVL|_"
)
"""The variables that a scheduler or a shell sets anew for each job."""
_NOT_USERS = (
    *(f"{folder}/" for folder in (Path(__file__).parents[1], sysconfig.get_path("stdlib"))),
    *("/dev/fd/", "/etc/", "/proc/", "/sys/", "/usr/lib/", "/usr/share/"),
)
_CACHES = re.compile(r"/__pycache__/|\.(pyc|nbi|nbc)$")
_WRITES_UNSEEN = re.compile(rb"torch\.save|to_parquet|write_table|save_file|h5py|subprocess|os\.system")
"""These write files without an event. In code that has one, a file that changes during the run is its own."""
_GO_BETWEENS = ("collections", "glob", "os", "pathlib", "posixpath")
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND

_distributions = functools.cache(importlib.metadata.packages_distributions)


class Recorder:
    """A note is an entry of `reads.py`, or says that a path is the user's `own` code or was `written`."""

    def __init__(self) -> None:
        self._notes: Path | None = None
        self._seen: set[str] = set()
        self._own: set[str] = set()
        self._local = threading.local()
        self._stores: list[tuple[Reads, Callable[[Reads], None]]] = []

    def start(self, *parts: str | None) -> None:
        """Follow the user's code behind each `module:name` in `parts`, which must not be imported yet."""
        self._finish(os.getpid())  # an earlier command's, in the same process
        if not (names := [part.replace(":", ".") for part in parts if part and re.search("[:.]", part)]):
            return
        descriptor, os.environ[_NOTES] = tempfile.mkstemp(prefix="qarena-reads-")
        os.close(descriptor)
        self.join()
        atexit.register(self._finish, os.getpid())
        for name in names:
            self._note(f"module {name}")
            with contextlib.suppress(SyntaxError, ImportError):  # importing it will say what is wrong
                for module in own_modules(name):
                    self._note_own(module_file(module))

    def join(self) -> None:
        """In a worker process, add to the notes of the run that started it."""
        if _NOTES not in os.environ or self._notes == Path(os.environ[_NOTES]):
            return
        if self._notes is None:
            os.environ.__class__ = _Environment
            sys.addaudithook(self._hear)
        self._notes, self._folder = Path(os.environ[_NOTES]), Path.cwd()
        self._began = time.time()
        self._environment = dict(os.environ)  # as it is before the user's code sets anything
        self._seen = set(self._noted())
        self._own = {entry.removeprefix("own ") for entry in self._seen if entry.startswith("own ")}

    def reads(self) -> dict[str, str]:
        """What has been read so far, less what the run itself wrote."""
        named = [(*entry.split(" ", 1), value) for entry, value in self._noted().items()]
        writes_unseen = any(kind == "own" and value for kind, _, value in named)
        written = {
            name
            for kind, name, then in named
            if kind == "written"
            or (kind == "updatable" and hash_of(f"file {name}") != then)
            or (kind == "file" and writes_unseen and self._has_changed(name, then))
        }
        left_out = {f"folder {folder}" for name in written for folder in Path(name).parents}
        left_out |= {f"file {name}" for kind, name, _ in named if kind == "own" or name in written}
        return {
            f"{kind} {name.removeprefix(f'{self._folder}/')}": value
            for kind, name, value in sorted(named)
            if kind not in ("own", "written", "updatable") and f"{kind} {name}" not in left_out
        }

    def resume(self, earlier: Reads) -> list[str]:
        """Take over what an earlier part of the run read, or else return the entries that have changed."""
        present = self.reads()
        changed = [key for key, then in earlier.items() if present.get(key, hash_of(key)) not in (then, None)]
        for entry, then in earlier.items() if self._notes and not changed else ():
            kind, _, name = entry.partition(" ")
            self._note(f"{kind} {self._folder / name}" if kind in ("file", "folder") else entry, then)
        return changed

    def amend_at_exit(self, stored: Any, store: Callable[[Reads], None]) -> None:
        """Call `store` if the reads are not those `stored`, as after an agent's `close` wrote a file."""
        if self._notes:
            self._stores.append((stored, store))

    def looked_up(self, variable: str) -> None:
        """Note the variable, if the user's code is asking for it."""
        is_new = f"variable {variable}" not in self._seen
        if is_new and self._is_called_by_user() and not _PLACES_A_JOB.fullmatch(variable):
            self._note(f"variable {variable}", variable_hash(variable, self._environment))

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _HANDLERS and not getattr(self._local, "is_deaf", False):
            with self._deaf():
                _HANDLERS[event](self, *arguments)

    def _executed(self, code: CodeType) -> None:
        file = _path(getattr(code, "co_filename", None))
        if not (file.endswith(".py") and Path(file).is_file()):
            return
        if file not in self._own:
            if not (_is_users(file) and any(map(self._is_own, _frames()))):
                return
            self._note_own(Path(file))
            self._note(f"code {file}")
        imported = set().union(*syntax_tree(Path(file)).imports.values())
        for top in {name.partition(".")[0] for name in imported} - {"qarena", *sys.stdlib_module_names}:
            for distribution in _distributions().get(top, ()):
                self._note(f"library {distribution}")

    def _opened(self, file: Any, mode: Any = None, flags: int = os.O_RDWR) -> None:
        if flags & _WRITING:
            self._written(file)
        elif _is_users(path := _path(file)) and self._serves_user():
            self._note(f"file {path}")
            if flags & os.O_RDWR:  # as a memory map or a database is, whether or not anything is written
                self._note(f"updatable {path}", hash_of(f"file {path}"))

    def _written(self, file: Any) -> None:
        if _is_users(path := _path(file)):
            self._note(f"written {path}", "")

    def _listed(self, folder: Any) -> None:
        # The workflow's own folder changes with every run.
        if _is_users(path := _path(folder)) and path != str(self._folder) and self._is_called_by_user():
            self._note(f"folder {path}")

    def _note_own(self, file: Path | None) -> None:
        with self._deaf():
            if file is not None:
                self._own.add(str(file))
                self._note(f"own {file}", "writes unseen" if _WRITES_UNSEEN.search(file.read_bytes()) else "")

    def _has_changed(self, file: str, then: str) -> bool:
        return Path(file).stat().st_mtime >= self._began if Path(file).exists() else then != ABSENT

    def _is_own(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        return file in self._own or (not file.startswith(("/", "<")) and _path(file) in self._own)

    def _is_called_by_user(self) -> bool:
        callers = (frame for frame in _frames() if _module(frame).partition(".")[0] not in _GO_BETWEENS)
        return (caller := next(callers, None)) is not None and self._is_own(caller)

    def _serves_user(self) -> bool:
        """Whether the user's code is on the stack, and is not merely importing a library."""
        for frame in _frames():
            if self._is_own(frame) or _module(frame).endswith(("importlib._bootstrap", "_frozen_importlib")):
                return self._is_own(frame)
        return False

    def _note(self, entry: str, value: str | None = None) -> None:
        if entry in self._seen or self._notes is None:
            return
        self._seen.add(entry)
        with self._deaf(), contextlib.suppress(FileNotFoundError):  # the run has ended
            line = json.dumps([entry, hash_of(entry) if value is None else value])
            with os.fdopen(os.open(self._notes, os.O_WRONLY | os.O_APPEND), "w") as file:
                file.write(f"{line}\n")

    def _noted(self) -> dict[str, str]:
        """Where two processes noted the same entry, the first counts."""
        with self._deaf(), contextlib.suppress(FileNotFoundError):
            return dict(map(json.loads, self._notes.read_text().splitlines()[::-1] if self._notes else ()))
        return {}

    def _finish(self, process: int) -> None:
        if process == os.getpid() and self._notes:
            for stored, store in self._stores:
                if (reads := self.reads()) != stored:
                    with contextlib.suppress(InputError):  # the result is gone
                        store(reads)
            self._stores.clear()
            self._notes.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _deaf(self) -> Iterator[None]:
        was_deaf, self._local.is_deaf = getattr(self._local, "is_deaf", False), True
        try:
            yield
        finally:
            self._local.is_deaf = was_deaf


_HANDLERS: dict[str, Callable[..., None]] = {
    "exec": Recorder._executed,
    "open": Recorder._opened,
    "sqlite3.connect": Recorder._opened,
    "os.listdir": Recorder._listed,
    "os.scandir": Recorder._listed,
    "os.rename": lambda recorder, source, target, *_: recorder._written(target),
}


class _Environment(os._Environ):
    """A copy of the whole environment names no variable. It looks up the very keys that `__iter__` gave."""

    _listed: dict[str, str] = {}  # noqa: RUF012

    def __iter__(self) -> Iterator[str]:
        for key in super().__iter__():
            self._listed[key] = key
            yield key

    def __getitem__(self, key: str) -> str:
        if self._listed.get(key) is not key:
            RECORDER.looked_up(key)
        return super().__getitem__(key)


def _frames() -> Iterator[FrameType]:
    """The stack, from the inside out, less this module's part."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if _module(frame) != __name__:
            yield frame
        frame = frame.f_back


def _module(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""


def _path(file: Any) -> str:
    """Empty for a file descriptor."""
    return os.path.abspath(os.fsdecode(file)) if isinstance(file, str | bytes | os.PathLike) else ""  # noqa: PTH100


def _is_users(path: str) -> bool:
    return bool(path) and not (path.startswith(_NOT_USERS) or _CACHES.search(path) or is_installed(path))


RECORDER = Recorder()
