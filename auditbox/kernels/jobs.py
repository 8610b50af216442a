"""Running the parts of an audit side by side, and telling how far they are."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from auditbox.kernels.runtime import in_threads

Progress = Callable[[str, float], None]
"""Told the stage under way, and the share of the whole that is done."""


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
    """Each job's result, in order. A job that has started counts as half done."""
    total, done, lock = sum(job.effort for job in jobs), 0.0, threading.Lock()

    def advance(job: Job) -> None:
        nonlocal done
        with lock:
            done += job.effort / 2
            progress(job.stage, min(1.0, done / total))

    def run(job: Job) -> Any:
        advance(job)
        result = job.run()
        advance(job)
        return result

    return in_threads(run, jobs)
