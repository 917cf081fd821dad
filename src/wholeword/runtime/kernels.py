"""Loops that Numba compiles on first use and keeps on disk.

A kernel releases the GIL, checks no bounds and allocates nothing: its caller passes the arrays that it fills. Each is
called with one set of types, since every other set is compiled again.
"""

import logging
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CACHE_LINE = 64  # bytes
_log = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    """It may reorder sums, and so must never meet an infinity."""
    compiled = numba.njit(fastmath=True, **_OPTIONS)(function)
    try:
        compiled._cache = _DiskCache(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        compiled._cache = _NoCache()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of kernels, which Python cannot call."""
    return cast(Function, numba.njit(fastmath=True, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def aligned(*shape: int) -> np.ndarray:
    """An empty float32 array that starts on a cache line, which makes a matrix a third faster to read."""
    size = math.prod(shape)
    spare = np.empty(size + _CACHE_LINE // 4, np.float32)
    first = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[first : first + size].reshape(shape)


def clock() -> float:
    """`time.monotonic`, less the time that compiling has taken."""
    return time.monotonic() - _Compiling.seconds


class _Compiling:
    """Numba compiles one kernel at a time: from when its cache has none, until it is given one."""

    seconds = since = 0.0

    @classmethod
    def begin(cls, remark: str) -> None:
        _announce(remark)
        cls.since = time.monotonic()

    @classmethod
    def end(cls) -> None:
        cls.seconds += time.monotonic() - cls.since


class _DiskCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own would first import its whole compiler, which only a kernel that allocates needs."""
        with suppress(OSError):
            if found := self._load_overload(signature, context):
                return found
        _Compiling.begin("this happens only once")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # as on a full disk
            super().save_overload(signature, compiled)
        _Compiling.end()

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _file_times(self._py_func)


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _Compiling.begin("to keep them, set NUMBA_CACHE_DIR to a folder that can be written")

    def save_overload(self, signature: Any, compiled: Any) -> None:
        _Compiling.end()


def _file_times(function: Any) -> tuple[Any, ...]:
    """Of the parts that a kernel calls. Numba sees only changes to the kernel's own file."""
    called = (getattr(function.__globals__.get(name), "py_func", None) for name in function.__code__.co_names)
    return tuple((os.path.getmtime(part.__code__.co_filename), _file_times(part)) for part in called if part)


@cache
def _announce(remark: str) -> None:
    _log.warning("compiling kernels for this processor, which takes some seconds; %s", remark)
