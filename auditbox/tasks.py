"""Running the parts of an audit side by side, and telling how far they are."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from auditbox.threads import TICK, in_threads

T = TypeVar("T")
Progress = Callable[[str, float], None]
"""Told the stage under way, and the share of the whole that is done."""

_PIECE = 0.04
"""A task's pieces are not counted beforehand, so each moves the bar by this share of what is left of the task."""
_SECONDS_BETWEEN = 0.1


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a part that takes the whole from `start` to `end`."""
    return lambda stage, done: progress(stage, start + done * (end - start))


@dataclass(eq=False)
class Task(Generic[T]):
    stage: str
    work: Callable[[], T]
    effort: float = 1.0
    """Roughly, in searches of the release."""
    result: T = field(init=False)
    """Set by `run_tasks`."""

    @property
    def is_done(self) -> bool:
        return hasattr(self, "result")


def run_tasks(tasks: Sequence[Task[Any]], progress: Progress, spare: Sequence[Task[Any]] = ()) -> None:
    """Those that are not done yet are started in the order given.

    `spare` ones will probably be wanted later. They are started only on a core that would else wait for the others.
    """
    tasks = [task for task in tasks if not task.is_done]
    total, done, lock, told = sum(task.effort for task in tasks), 0.0, threading.Lock(), 0.0

    def run(task: Task[Any]) -> None:
        if (is_spare := task in spare) and all(each.is_done for each in tasks):
            return
        left = 0.0 if is_spare else task.effort

        def advance(share: float) -> None:
            nonlocal done, left, told
            with lock:
                done, left = done + left * share, left * (1 - share)
                if share == 1 or time.monotonic() > told + _SECONDS_BETWEEN:
                    told = time.monotonic()
                    progress(task.stage, min(1.0, done / total))

        TICK.set(partial(advance, _PIECE))
        advance(_PIECE)
        task.result = task.work()
        advance(1)

    in_threads(run, [*tasks, *spare])
