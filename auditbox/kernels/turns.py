"""Threads that take turns at the interpreter, for work on small tables.

numpy lets go of the interpreter in every call. On short arrays the handing back and forth costs more than the call, so
that two threads are slower than one. Here a thread keeps its turn until it starts a long kernel or has to wait.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_PATIENCE = 0.2
"""Seconds. No result depends on the turns, so a thread then goes on without one, and cannot be deadlocked by them."""


@dataclass
class _Claim:
    """One thread's, on the lock that it shares with the others. Without a lock, nobody takes turns."""

    lock: "threading.Lock | None" = None
    held: bool = False

    def take(self) -> None:
        self.held = self.lock is not None and self.lock.acquire(timeout=_PATIENCE)

    def give(self) -> None:
        if self.lock is not None and self.held:
            self.held = False
            self.lock.release()


_CLAIM: ContextVar[_Claim] = ContextVar("claim")


def current_lock() -> "threading.Lock | None":
    """For the threads that this one starts."""
    return _CLAIM.get(_Claim()).lock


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


@contextmanager
def aside() -> Iterator[None]:
    """Let another thread have the turn meanwhile."""
    claim = _CLAIM.get(_Claim())
    claim.give()
    try:
        yield
    finally:
        claim.take()
