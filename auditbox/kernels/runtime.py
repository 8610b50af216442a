"""How kernels are compiled and spread over the cores.

A kernel releases the GIL and fills its own slice of the output, so results cannot depend on the number of threads.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from threadpoolctl import ThreadpoolController

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

TICK: ContextVar[Callable[[], None]] = ContextVar("TICK", default=lambda: None)
"""Called whenever a piece of the work under way is done."""


class _Cache(FunctionCache):  # type: ignore[misc]
    """Before it loads machine code, numba imports all that it would need to compile some, which takes a fifth of a
    small audit. Its memory runtime is enough. A kernel that is not in the cache is compiled as usual."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compiled(function: F, **options: bool) -> F:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    compiled._cache = _Cache(function)
    return cast(F, compiled)


def kernel(function: F) -> F:
    return _compiled(function)


def tight(function: F) -> F:
    """A kernel that allocates nothing, so that taking a slice need not count references."""
    return _compiled(function, _nrt=False)


def inlined(function: F) -> F:
    """A step of a kernel, compiled into its caller so that its lanes stay in registers."""
    return cast(F, numba.njit(nogil=True, forceinline=True, no_cpython_wrapper=True, _nrt=False)(function))


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """The cores are busy already, and a sum that is split among them would depend on their number."""
    return cast(AbstractContextManager[object], _libraries().limit(limits=1, user_api="blas"))


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` for each item, in order, on as many threads as NUMBA_NUM_THREADS allows."""
    every = list(items)
    if len(every) == 1:
        return [copy_context().run(work, every[0])]
    pool, tick = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS), TICK.get()

    def ticking(item: T) -> R:
        TICK.set(tick)
        result = work(item)
        tick()
        return result

    try:
        return list(pool.map(ticking, every))
    finally:
        pool.shutdown(cancel_futures=True)


def in_slices(work: Callable[[slice], object], count: int, size: int = 2048) -> None:
    """`work` for consecutive slices of `range(count)`."""
    if count <= size:
        work(slice(0, count))
    else:
        in_threads(work, [slice(start, start + size) for start in range(0, count, size)])
