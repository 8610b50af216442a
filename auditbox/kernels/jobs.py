"""Running the parts of an audit side by side, and telling how far they are."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from auditbox.kernels.runtime import TICK, in_threads

Progress = Callable[[str, float], None]
"""Told the stage under way, and the share of the whole that is done."""

_PIECE = 0.04
_SECONDS_BETWEEN = 0.1


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a part that takes the whole from `start` to `end`."""
    return lambda stage, done: progress(stage, start + done * (end - start))


@dataclass(frozen=True)
class Job:
    stage: str
    run: Callable[[], Any]
    effort: float = 1.0
    """Roughly, in searches of the release."""


def run_jobs(jobs: list[Job], progress: Progress) -> list[Any]:
    """Each job's result, in order. A job's pieces are not counted beforehand, so each is a share of the rest."""
    total, done, lock, told = sum(job.effort for job in jobs), 0.0, threading.Lock(), 0.0

    def run(job: Job) -> Any:
        left = job.effort

        def advance(share: float) -> None:
            nonlocal done, left, told
            with lock:
                done, left = done + left * share, left * (1 - share)
                if share == 1 or time.monotonic() > told + _SECONDS_BETWEEN:
                    told = time.monotonic()
                    progress(job.stage, min(1.0, done / total))

        TICK.set(partial(advance, _PIECE))
        advance(_PIECE)
        result = job.run()
        advance(1)
        return result

    return in_threads(run, jobs)
