"""Whether a row holds the names of columns or somebody's values, told from the cells beneath it.

A name is unlike its column: a word above numbers, or a label that no row has. A value is like it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import pairwise

from auditbox.data.cells import spread
from auditbox.data.missing import CODES

ENOUGH_ROWS = 20
"""In fewer, a column's words have no habits to speak of."""
_COMPARED = 40
EMAIL = re.compile(r"[^\s@]+@[^\s@]+\.\w\w+")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_NUMBERS = re.compile(r"(?:-?\d++(?:\.\d++)?+(?:\0|\Z))++")
_DIGITS = re.compile(r"\d+")
_MOMENT = re.compile(r"\d+[-./]\d+[-./]\d+([T ][\d:.]+.{0,6})?")
YEAR = re.compile(r"(19|20)\d\d")


class Sign(Enum):
    NAME = auto()
    NONE = auto()
    ALIKE = auto()
    """Words that are written like those beneath, as both "Name" and "Smith" are."""
    VALUE = auto()


@dataclass(frozen=True)
class Beneath:
    """What a column holds under the cell in question."""

    sample: Sequence[str]
    """Some of its distinct values."""
    filled: int
    once: int
    """How many values only one row has. Over `filled`, the chance that one more row brings a new one (Good, 1953)."""
    recurs: bool
    """The cell itself is among them."""

    @staticmethod
    def of(cell: str, column: Iterable[str]) -> "Beneath":
        counts = Counter(filter(None, column))
        return Beneath(spread(list(counts), _COMPARED), counts.total(), list(counts.values()).count(1), cell in counts)


def _sign(cell: str, beneath: Beneath, shape_of: Callable[[str], str]) -> Sign:
    if not cell or not beneath.sample or cell.casefold() in CODES:
        return Sign.NONE
    numbered = bool(_DIGITS.search(cell))
    if YEAR.fullmatch(cell):  # years often name columns of counts
        return Sign.VALUE if _share(map(YEAR.fullmatch, beneath.sample)) >= 0.5 else Sign.NONE
    if beneath.recurs:  # a tick box holds its own name or nothing
        return Sign.VALUE if numbered or len(beneath.sample) > 1 else Sign.NONE
    enough, shape = beneath.filled >= ENOUGH_ROWS, shape_of(cell)
    if shape not in ("9", "9.9") and _NUMBERS.fullmatch("\0".join(beneath.sample)):
        return Sign.NAME
    alike = list(map(shape_of, beneath.sample)).count(shape) / len(beneath.sample)
    if not alike:
        among_numbers = _NUMBER.fullmatch(cell) and any(map(_NUMBER.fullmatch, beneath.sample))
        return Sign.NONE if among_numbers else Sign.NAME
    if numbered or shape == "@":
        # "Q1" above "A1", "A2" and "A3" has their shape but not their letter.
        stems = {"".join(filter(str.isalpha, other)) for other in beneath.sample}
        other_stem = len(stems) == 1 < len(beneath.sample) and stems != {"".join(filter(str.isalpha, cell))}
        return Sign.NAME if other_stem else Sign.VALUE
    if enough and not beneath.once:
        return Sign.NAME
    return Sign.ALIKE if enough and alike >= 0.25 and beneath.once > beneath.filled / 20 else Sign.NONE


def _share(found: Iterable[object]) -> float:
    flags = list(map(bool, found))
    return sum(flags) / len(flags)


def _shape(cell: str) -> str:
    """With digits, the runs of digits, capitals and other letters. Without, the capitals and whether it has spaces."""
    if number := _NUMBER.fullmatch(cell):
        return "9" if number[1] in (None, ".0") else "9.9"
    if "@" in cell and EMAIL.search(cell):
        return "@"
    if not _DIGITS.search(cell):
        return f"{cell[:1].isupper()} {cell.isupper()} {' ' in cell}"
    if _MOMENT.fullmatch(cell):
        return "9-9-9"
    digits = _DIGITS.sub("9", cell.lstrip("-+").removesuffix(".0"))
    if digits in ("9", "9.9"):
        return digits
    runs = re.sub(r"[^\W\dA_]+", "a", re.sub("[A-Z]+", "A", digits))
    # Hashes and addresses seldom have the same runs twice.
    return "long, with digits" if len(runs) > 7 else runs


def signs(row: Sequence[str], beneath: Iterable[Beneath]) -> Iterator[Sign]:
    scale = _is_scale([float(cell) for cell in row if _NUMBER.fullmatch(cell)], len(row))
    shape_of = cache(_shape)  # the columns of a wide table have many cells in common
    for cell, column in zip(row, beneath, strict=True):
        yield Sign.NONE if scale and _NUMBER.fullmatch(cell) else _sign(cell, column, shape_of)


def _is_scale(numbers: Sequence[float], width: int) -> bool:
    """Numbers can be names: positions, in any order, or the steps of a scale such as ages or wavelengths."""
    steps = {round(second - first, 6) for first, second in pairwise(numbers)}
    if len(numbers) <= 3:
        return steps == {1} and numbers[0] in (0, 1)
    positions = len(set(numbers)) == len(numbers) and set(numbers) <= set(range(2 * width))
    # Seven values of one person rise from left to right once in 5,040 tables.
    return positions or (min(steps) > 0 and (len(steps) == 1 or len(numbers) > 6))


def is_record(row: Sequence[str], its_signs: Iterable[Sign]) -> bool:
    """More of its cells are like values than like names; or none is like a name, and half are written like the rest."""
    tally: Counter[Sign] = Counter()
    for found in its_signs:
        tally[found] += 1
        if tally[Sign.NAME] >= max(1, tally[Sign.VALUE] + len(row) - tally.total()):
            return False
    return tally[Sign.VALUE] > 0 or 2 * tally[Sign.ALIKE] >= max(1, sum(map(bool, row)))
