"""How kernels are compiled.

A kernel releases the GIL and fills its own slice of the output, so results cannot depend on the number of threads.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from threadpoolctl import ThreadpoolController

from auditbox.threads import out_of_turn

F = TypeVar("F", bound=Callable[..., Any])


class _Cache(FunctionCache):  # type: ignore[misc]
    """Before it loads machine code, numba imports all that it would need to compile some, which takes a fifth of a
    small audit. Its memory runtime is enough. A kernel that is not in the cache is compiled as usual.

    numba has no public way to ask for this, or for `_nrt` below, so pyproject.toml bounds its version.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compiled(function: F, **options: bool) -> F:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # there is nowhere to write a cache, so each process compiles for itself
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def kernel(function: F) -> F:
    return _compiled(function)


def tight(function: F) -> F:
    """A kernel that allocates nothing, so that taking a slice need not count references. Loading one that does also
    imports much of numba, so those that every audit uses are all tight."""
    return _compiled(function, _nrt=False)


def long(compiled: F) -> F:
    """A kernel that Python calls, and that is worth another thread's turn meanwhile."""

    def run(*arguments: Any) -> Any:
        with out_of_turn():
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


_SELDOM = 100_000


def free_ended_audits() -> None:
    """A view and what is computed from it refer to each other, so they outlive their audit until they are collected.

    Only young objects are searched, which is quick. Those of an audit that is still running would become old.
    """
    gc.collect(1)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """An audit makes many small objects and few cycles. One search of all of a caller's objects for garbage can take a
    third as long as a small audit."""
    before = gc.get_threshold()
    if not 0 < before[0] < _SELDOM:  # it is off, or an audit in another thread has raised it and will put it back
        yield
        return
    gc.set_threshold(_SELDOM)
    try:
        yield
    finally:
        gc.set_threshold(*before)
