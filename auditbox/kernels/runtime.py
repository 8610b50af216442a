"""How kernels are compiled and spread over the cores.

A kernel releases the GIL and fills its own slice of the output, so results cannot depend on the number of threads.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from threadpoolctl import ThreadpoolController

from auditbox.kernels.turns import aside, current_lock, taking_turns

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

TICK: ContextVar[Callable[[], None]] = ContextVar("TICK", default=lambda: None)
"""Called whenever a piece of the work under way is done."""
_SHARING = ContextVar("sharing", default=False)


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


def long(compiled: F) -> F:
    """A kernel that Python calls, and that is worth another thread's turn meanwhile."""

    def run(*arguments: Any) -> Any:
        with aside():
            return compiled(*arguments)

    return cast(F, run)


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
    """`work` for each item, in order, on as many threads as NUMBA_NUM_THREADS allows. The first item's error wins."""
    every, tick, lock = list(enumerate(items)), TICK.get(), current_lock()
    waiting, results, errors = iter(every), dict[int, R](), dict[int, BaseException]()
    # This thread works too. On small tables, work within work is over before another could start.
    helpers = 0 if lock and _SHARING.get() else min(len(every), numba.config.NUMBA_NUM_THREADS) - 1
    sharing = helpers > 0 or _SHARING.get()

    def drain() -> None:
        _SHARING.set(sharing)
        for place, item in waiting:
            try:
                TICK.set(tick)
                results[place] = work(item)
                tick()
            except BaseException as error:
                errors[place] = error
                deque(waiting, maxlen=0)  # nobody starts another

    def help_out() -> None:
        with taking_turns(lock):
            drain()

    threads = [threading.Thread(target=help_out) for _ in range(helpers)]
    for thread in threads:
        thread.start()
    copy_context().run(drain)
    for thread in threads:
        with aside():
            thread.join()
    if errors:
        raise errors[min(errors)]
    return [results[place] for place, _ in every]


def in_slices(work: Callable[[slice], object], count: int, size: int = 2048) -> None:
    """`work` for consecutive slices of `range(count)`."""
    if count <= size:
        work(slice(0, count))
    else:
        in_threads(work, [slice(start, start + size) for start in range(0, count, size)])
