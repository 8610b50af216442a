"""Files and columns worked on side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 3
"""One for each file of an audit."""
FEW_ROWS = 5_000
"""With fewer in all the files, numpy's calls are so short that threads mostly wait for each other."""


def each(work: Callable[[Item], Result], items: Iterable[Item], rows: int = FEW_ROWS) -> list[Result]:
    """DuckDB and numpy let go of the interpreter, so the items overlap. The first item's error wins.

    `rows` is how many all the files have, where that is known.
    """
    if rows < FEW_ROWS:
        return list(map(work, items))
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, items))
