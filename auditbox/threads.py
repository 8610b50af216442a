"""The one way to spread work over the cores. Kernels, DuckDB and numpy let go of the interpreter, so threads overlap.

numpy does so in every call, and on short arrays the handing back and forth costs more than the call: two threads are
then slower than one. So on small tables threads take turns, and keep theirs until they start a long kernel or wait.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

FEW_ROWS = 5_000
"""With fewer in all the files, numpy's calls are so short that threads mostly wait for each other."""
_MANY_ROWS = 100_000_000
"""Work that reads so many takes a tenth of a second or more, however small the tables are."""
_PATIENCE = 0.2
"""Seconds. No result depends on the turns, so a thread then goes on without one, and cannot be deadlocked by them."""

TICK: ContextVar[Callable[[], None]] = ContextVar("TICK", default=lambda: None)
"""Called whenever a piece of the work under way is done."""
_SHARING = ContextVar("sharing", default=False)
_NO_CORE_LEFT = ContextVar("no core left", default=False)


def cores() -> int:
    """NUMBA_NUM_THREADS, or all that this process may use."""
    if (asked := os.environ.get("NUMBA_NUM_THREADS", "")).isdecimal():
        return max(1, int(asked))
    return _available()


def _available() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[T], R], items: Iterable[T], rows: int = FEW_ROWS, *, even: bool = False) -> list[R]:
    """`work` for each item, with the results in order. The first item's error wins.

    `rows` is how many the work reads in all, where that is known. Items are `even` if they take equally long, so that
    no core falls idle early.
    """
    every, tick, lock = list(enumerate(items)), TICK.get(), _CLAIM.get(_Claim()).lock
    if lock and rows >= _MANY_ROWS:  # between its kernels it would mostly wait for its turn
        with out_of_turn(), taking_turns(None):
            return in_threads(work, [item for _, item in every], rows, even=even)
    waiting, results, errors = iter(every), dict[int, R](), dict[int, BaseException]()
    # This thread works too. On small tables, most work within work is over before another could start.
    alone = rows < FEW_ROWS or _NO_CORE_LEFT.get() or (_SHARING.get() and lock)
    limited = cores() < _available()  # the user has asked to leave some cores free
    helpers = 0 if alone else min(len(every), cores()) - 1
    helpers += helpers > 0 and len(every) == helpers + 2 and not limited  # or the last item would leave cores idle
    sharing = helpers > 0 or _SHARING.get()
    no_core_left = _NO_CORE_LEFT.get() or (sharing and limited) or (even and helpers + 1 >= cores())

    def drain() -> None:
        _SHARING.set(sharing)
        _NO_CORE_LEFT.set(no_core_left)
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
        with out_of_turn():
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


@dataclass
class _Claim:
    """One thread's, on the lock that it shares with the others. Without a lock, nobody takes turns."""

    lock: "threading.Lock | None" = None
    held: bool = False

    def take(self) -> None:
        self.held = self.held or (self.lock is not None and self.lock.acquire(timeout=_PATIENCE))

    def give(self) -> None:
        if self.lock is not None and self.held:
            self.held = False
            self.lock.release()


_CLAIM: ContextVar[_Claim] = ContextVar("claim")


@contextmanager
def taking_turns(lock: "threading.Lock | None") -> Iterator[None]:
    claim = _Claim(lock)
    token = _CLAIM.set(claim)
    claim.take()
    try:
        yield
    finally:
        claim.give()
        _CLAIM.reset(token)


def turns_if_small(rows: int) -> AbstractContextManager[None]:
    """For work on tables with so many `rows` in all."""
    return taking_turns(threading.Lock() if rows < FEW_ROWS else None)


@contextmanager
def out_of_turn() -> Iterator[None]:
    """Let another thread have the turn meanwhile."""
    claim = _CLAIM.get(_Claim())
    claim.give()
    try:
        yield
    finally:
        claim.take()
