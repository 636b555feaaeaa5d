"""Numba, as the kernels use it."""

import functools
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

from qarena.storage.hashes import code_hash

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math flag but the two that assume there is no NaN and no infinity.
_FAST_MATH = {"arcp", "contract", "nsz", "reassoc"}
_njit: Any = functools.partial(numba.njit, fastmath=_FAST_MATH, error_model="numpy")


def kernel(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    # Unstated, `_nrt` is the first caller's, and under an `inner` one the kernel could not allocate.
    return _njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=True)(function)


def inner(function: Function) -> Function:
    """A kernel that allocates nothing. It is inlined: passing its arrays can cost more than its work."""
    return _njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False, forceinline=True)(function)


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk with the kernels that it uses."""
    # Numba watches only the function's own file. The hash in the name covers its imports too.
    function.__qualname__ += f"_{code_hash(function.__module__)}"
    return _njit(cache=True, no_cfunc_wrapper=True)(function)


class _CompilerTime(event.Listener):
    """Sums the time that Numba takes to compile kernels."""

    seconds, cpu_seconds, depth, began = 0.0, 0.0, 0, (0.0, 0.0)

    def on_start(self, event: event.Event) -> None:
        if self.depth == 0:
            self.began = time.perf_counter(), time.process_time()
        self.depth += 1

    def on_end(self, event: event.Event) -> None:
        if self.depth == 1:
            self.seconds += time.perf_counter() - self.began[0]
            self.cpu_seconds += time.process_time() - self.began[1]
        self.depth -= 1


_COMPILER = _CompilerTime()
event.register("numba:compile", _COMPILER)


def working_clock() -> float:
    """Seconds that stand still while Numba compiles, so that no time limit is spent on that."""
    now = _COMPILER.began[0] if _COMPILER.depth else time.perf_counter()
    return now - _COMPILER.seconds


def working_cpu_clock() -> float:
    """The same for this process's CPU time."""
    return time.process_time() - _COMPILER.cpu_seconds
