"""Several names in one phrase."""

from collections.abc import Iterable


def listed(names: Iterable[str], most: int | None = 5) -> str:
    every = list(names)
    shown = every if most is None or len(every) <= most else [*every[: most - 1], f"{len(every) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def quoted(columns: Iterable[str]) -> str:
    return listed(f"“{column}”" for column in columns)
