"""The compiled kernels, made once by a worker with no data in reach.

numba's cache is pickled code, so a worker that has seen data only ever gets a copy, which is thrown away.
"""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from auditbox.errors import AuditboxError
from auditbox.sandbox.process import start_worker
from auditbox.sandbox.reach import PACKAGE
from auditbox.sandbox.scratch import copy_durably, locked, temporary_folder
from auditbox.tasks import Progress

COMPILING = "Compiling the kernels (first run only)"
KEPT = 8
"""Caches of other installations and versions that are left in place."""

_NO_CACHE = "Cannot store the compiled kernels. Set XDG_CACHE_HOME to a folder of your own that has room."
_COMPILED = re.compile(rb"\n *+(?:(?:from|import) numba|@[\w.]*(?:jit|kernel|inline)|def warm_up)")


def location() -> Path:
    """Where this installation's cache is, or will be."""
    return _private_home() / fingerprint(PACKAGE)


def fingerprint(package: Path) -> str:
    """Changes with whatever the machine code depends on. numba itself misses a change in a function's callees."""
    from importlib.metadata import version

    facts = [str(package), sys.version, _processor(), *map(version, ("numba", "llvmlite", "numpy"))]
    digest = hashlib.sha256(repr(facts).encode())
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if path.is_relative_to(package / "kernels") or _COMPILED.search(b"\n" + source):
            digest.update(os.fsencode(path) + hashlib.sha256(source).digest())
    return digest.hexdigest()[:32]


def fill(cache: Path, hidden: Sequence[Path], on_progress: Progress) -> None:
    """Compile the kernels unless that is done. Of two first runs, one compiles and the other waits for it."""
    with suppress(OSError):
        os.utime(cache)  # marks it as lately used
    if cache.is_dir():
        return
    on_progress(COMPILING, 0.0)
    with locked(cache.parent):
        if cache.is_dir():
            return
        partial = cache.with_name("partial")
        shutil.rmtree(partial, ignore_errors=True)
        with start_worker("auditbox.sandbox.jobs:compile_kernels", hidden=hidden, writes_bytecode=True) as worker:
            worker.expect("result")
            try:
                shutil.copytree(worker.scratch.kernels, partial, copy_function=copy_durably)
                partial.rename(cache)
            except OSError:
                raise AuditboxError(_NO_CACHE) from None
        for old in sorted(cache.parent.iterdir(), key=os.path.getmtime, reverse=True)[KEPT + 1 :]:
            shutil.rmtree(old, ignore_errors=True)


def _private_home() -> Path:
    """A folder that only this user can write. A service account with no home gets one under TMPDIR."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "auditbox", "kernels")
    for folder in (usual, Path(temporary_folder(), f"auditbox-kernels-{os.geteuid()}")):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = folder.lstat()
            if status.st_uid == os.geteuid() and not status.st_mode & 0o022 and os.access(folder, os.W_OK):
                return folder
    raise AuditboxError(_NO_CACHE)


def _processor() -> str:
    """A home folder may be shared by machines with different instruction sets."""
    with suppress(OSError), open("/proc/cpuinfo") as facts:
        return next((line for line in facts if line.startswith(("flags", "Features"))), "")
    return os.uname().machine
