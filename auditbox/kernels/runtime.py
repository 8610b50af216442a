"""How kernels are compiled and spread over the cores.

A kernel releases the GIL and fills its own slice of the output, so results cannot depend on the number of threads.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

TICK: ContextVar[Callable[[], None]] = ContextVar("TICK", default=lambda: None)
"""Called whenever a piece of the work under way is done."""


def kernel(function: F) -> F:
    return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


def tight(function: F) -> F:
    """A kernel that allocates nothing, so that taking a slice need not count references."""
    return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy", _nrt=False)(function))


def inlined(function: F) -> F:
    """A step of a kernel, compiled into its caller so that its lanes stay in registers."""
    return cast(F, numba.njit(nogil=True, forceinline=True, no_cpython_wrapper=True, _nrt=False)(function))


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` for each item, in order, on as many threads as NUMBA_NUM_THREADS allows."""
    pool, tick = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS), TICK.get()

    def ticking(item: T) -> R:
        TICK.set(tick)
        result = work(item)
        tick()
        return result

    try:
        return list(pool.map(ticking, items))
    finally:
        pool.shutdown(cancel_futures=True)


def in_slices(work: Callable[[slice], object], count: int, size: int = 2048) -> None:
    """`work` for consecutive slices of `range(count)`."""
    if count <= size:
        work(slice(0, count))
    else:
        in_threads(work, [slice(start, start + size) for start in range(0, count, size)])
