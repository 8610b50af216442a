"""Files and columns worked on side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 3
"""One for each file of an audit."""


def each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """DuckDB and numpy let go of the interpreter, so the items overlap. The first item's error wins."""
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, items))
