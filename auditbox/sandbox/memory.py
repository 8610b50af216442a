"""Telling a lack of memory from a fault of ours."""

import errno
import re
import resource
from contextlib import suppress
from pathlib import Path

_SIGNS = re.compile(
    r"out ?of ?memory|bad_alloc|(cannot|failed to) allocate|failed to map segment|can't start new thread",
    re.IGNORECASE,
)
"""How the loader, C++, DuckDB and Python's threads report a failed allocation."""
_NEAR = 0.9


def limit() -> int | None:
    """In bytes: the lower of `ulimit -v` and `ulimit -d`, which the worker inherits."""
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((each for each in limits if each != resource.RLIM_INFINITY), default=None)


def ran_out(error: BaseException | None) -> bool:
    """Whether the error, or one behind it, is a failed allocation; or this process has all but reached its limit."""
    for _ in range(20):
        if error is None:
            break
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return True
        if _SIGNS.search(f"{type(error).__name__} {error}"):
            return True
        error = error.__cause__ or error.__context__
    with suppress(OSError):
        peak = re.search(r"VmPeak:\s*(\d+) kB", Path("/proc/self/status").read_text())
        return bool(peak and (most := limit()) and 1024 * int(peak[1]) > _NEAR * most)
    return False


def way_out() -> str:
    most = limit()
    raise_it = f"Raise the limit of {most / 2**30:.1f} GiB (ulimit -v or -d)" if most else "Give it more"
    return f"{raise_it}, or audit fewer rows or columns."
