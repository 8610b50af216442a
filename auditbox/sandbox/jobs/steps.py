"""The steps that the measuring jobs share. `sandbox.runs.reading` is the parent's side of them."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from auditbox.data.formats import reading
from auditbox.data.model import Study
from auditbox.evidence.plan import Plan
from auditbox.loading import load
from auditbox.sandbox import requests
from auditbox.sandbox.channel import Channel
from auditbox.sandbox.scratch import Scratch

READING = 0.2
"""The share of the progress bar that reading the files takes."""


def serve(parent: Channel, scratch: Scratch, **reachable: Path) -> Any:
    """Get ready to read, and then do the job that the parent names."""
    reading.warm(scratch.temporary)
    kind, fields, paths = parent.receive()[1]
    job: requests.Job = getattr(requests, kind).model_validate(fields)
    files = {name: Path(path) for name, path in paths.items()}
    return import_module(f"{__package__}.{job.module}").run(parent, scratch, job, files)


@contextmanager
def importing(module: str) -> Iterator[None]:
    """Reading often lets go of the interpreter's lock, so what comes next is imported meanwhile."""
    sys.setswitchinterval(0.0005)
    imported = ThreadPoolExecutor(1).submit(import_module, module)
    yield
    imported.result()


def progress(parent: Channel, start: float, end: float) -> Callable[[str, float], None]:
    """Reports a step that takes the parent's bar from `start` to `end`."""
    return lambda stage, done: parent.send("progress", [stage, start + float(done) * (end - start)])


def also_released(files: Mapping[str, Path]) -> list[Path]:
    return [path for name, path in files.items() if name.startswith("also_released_")]


def load_study(parent: Channel, scratch: Scratch, plan: Plan, files: Mapping[str, Path]) -> Study:
    return load(
        synthetic=files["release"],
        train=files.get("train"),
        holdout=files.get("holdout"),
        also_released=also_released(files),
        plan=plan,
        scratch=scratch.temporary,
        progress=progress(parent, 0, READING),
        sketched=True,
    )


def wait_for_ledger(parent: Channel, fingerprints: Mapping[str, str], sketches: Sequence[str]) -> Any:
    """Say what was read, and wait until the attempt is on record. Gives the parent's answer."""
    return parent.ask("loaded", {"fingerprints": dict(fingerprints), "sketches": list(sketches)})
