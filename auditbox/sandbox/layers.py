"""Confine this process, and find out by trying which layers hold. Only those are recorded in the evidence."""

import os
import resource
from _socket import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from auditbox.sandbox import audit_hook, landlock, linux, seccomp
from auditbox.sandbox.reach import Reach


def confine(reach: Reach, canary: Path) -> list[str]:
    """Call this while there is one thread: Landlock and seccomp bind only the threads that start later."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    linux.hide_memory()
    no_core_dumps = not linux.AVAILABLE or linux.prctl(linux.PR_GET_DUMPABLE) == 0

    held = {
        "landlock": _applied(lambda: landlock.restrict(reach)) and _files_are_closed(canary),
        "seccomp": _applied(seccomp.restrict) and _exits_are_closed(canary),
        "no-core-dumps": no_core_dumps and resource.getrlimit(resource.RLIMIT_CORE) == (0, 0),
    }
    # Early versions of Landlock need seccomp's help with this.
    held["landlock"] &= _refused(lambda: os.close(os.open(canary, seccomp.O_ACCMODE | os.O_TRUNC)))
    if not (held["landlock"] and held["seccomp"]):
        audit_hook.restrict(reach)
        held["audit-hook"] = _files_are_closed(canary) and _exits_are_closed(canary)
    return [layer for layer, holds in held.items() if holds]


def _applied(restrict: Callable[[], None]) -> bool:
    if linux.AVAILABLE:
        with suppress(OSError):
            restrict()
            return True
    return False


def _files_are_closed(canary: Path) -> bool:
    return _refused(canary.read_bytes, lambda: canary.write_bytes(b""), canary.with_name("new").mkdir)


def _exits_are_closed(canary: Path) -> bool:
    """Each attempt is harmless if it gets through: an unconnected socket, a missing program and the null signal."""
    return _refused(
        lambda: socket().close(),
        lambda: os.execv(canary.with_name("missing"), ["missing"]),
        lambda: os.kill(os.getppid(), 0),
    )


def _refused(*attempts: Callable[[], object]) -> bool:
    for attempt in attempts:
        try:
            attempt()
        except PermissionError:
            continue
        except OSError:
            pass
        return False
    return True
