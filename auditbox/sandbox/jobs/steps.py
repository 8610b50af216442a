"""The steps that the measuring jobs share. `sandbox.runs.reading` is the parent's side of them."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from auditbox.sandbox.channel import Channel

READING = 0.2
"""The share of the progress bar that reading the files takes."""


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


def wait_for_ledger(parent: Channel, fingerprints: Mapping[str, str], sketches: Sequence[str]) -> Any:
    """Say what was read, and wait until the attempt is on record. Gives the parent's answer."""
    return parent.ask("loaded", {"fingerprints": dict(fingerprints), "sketches": list(sketches)})
