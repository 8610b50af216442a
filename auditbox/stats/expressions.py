"""The value of a plan's expression in each row. What depends on a missing value is missing, as in SQL."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from auditbox.data.cells import fold, number_text
from auditbox.data.model import Flags, Floats
from auditbox.data.values.dates import date_spellings
from auditbox.errors import InputError
from auditbox.evidence.expressions import COMPARISONS, Node

_TRUTH = {"yes": "1", "true": "1", "y": "1", "t": "1", "no": "0", "false": "0", "n": "0", "f": "0"}
"""A column of yes and no is read as 1 and 0."""
_ARITHMETIC: dict[str, Callable[..., Floats]] = {
    **{name: getattr(np, name) for name in ("log", "log1p", "log2", "log10", "exp", "sqrt", "abs")},
    **{"+": np.add, "*": np.multiply, "/": np.divide, "^": np.power, "I": np.positive},
    "-": lambda *sides: np.subtract(*sides) if len(sides) > 1 else -sides[0],
    "not": lambda side: 1 - np.abs(np.sign(side)),
    "and": lambda a, b: np.where((a == 0) | (b == 0), 0, np.abs(np.sign(a * b))),
    "or": lambda a, b: np.where((np.abs(a) > 0) | (np.abs(b) > 0), 1, a + b),
}
_SIGNS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}
_EQUAL = 1e-12
"""Relative. In floating point 0.1 + 0.2 is not 0.3."""


@dataclass(frozen=True, eq=False)
class Values:
    numbers: Floats
    """NaN is missing. With `labels`, each row's place among them."""
    labels: Sequence[str] | None = None


Columns = Mapping[str, Values]
"""By the names that the plan gives them."""


def evaluated(node: Node, columns: Columns) -> Values:
    if node.kind == "column":
        return columns[node.value]
    if node.kind == "number":
        return Values(np.array([float(node.value)]))
    if node.kind == "text":
        return Values(np.zeros(1), [node.value])
    if node.kind == "C":
        return evaluated(node.parts[0], columns)
    if node.kind == "missing":
        return Values(np.isnan(evaluated(node.parts[0], columns).numbers) * 1.0)
    with np.errstate(all="ignore"):
        if node.kind in COMPARISONS:
            return Values(_compared(node, columns))
        result = _ARITHMETIC[node.kind](*(numbers_of(part, columns) for part in node.parts))
    return Values(np.where(np.isfinite(result), result, np.nan))


def numbers_of(node: Node, columns: Columns) -> Floats:
    """Labels serve if they are numbers, and a text if it is a date."""
    values = evaluated(node, columns)
    if values.labels is None:
        return values.numbers
    if node.kind == "text" and (dates := date_spellings([fold(node.value)])):
        return dates[0].values
    try:
        return _each_row(values, [float(label or "nan") for label in values.labels])
    except ValueError:
        what = repr(node.columns[0]) if node.columns else "a text in quotes"
        raise InputError(
            f"The plan calculates with {what}, which holds labels; compare it with a label, as in status == 'dead'."
        ) from None


def breaks(rule: Node, columns: Columns) -> Flags:
    """A row that lacks a value breaks nothing. One whose values are there, but cannot be calculated with, does."""
    result = evaluated(rule, columns).numbers
    filled = np.all([~np.isnan(columns[name].numbers) for name in rule.columns], axis=0)
    return np.asarray((result == 0) | (np.isnan(result) & filled))


def check_labels(node: Node, columns: Columns) -> None:
    """A misspelt label would make a rule that can never break."""
    for each in node.walk():
        for column, given in (each.parts, each.parts[::-1]) if each.kind in ("==", "!=") else ():
            labels = evaluated(column, columns).labels if given.kind in ("text", "number") else None
            if labels is None or not column.columns:
                continue
            if (_label(given.value, labels) if given.kind == "text" else number_text(float(given.value))) not in labels:
                raise InputError(f"The plan compares {column.columns[0]!r} with a label that no file has in it.")


def _compared(node: Node, columns: Columns) -> Floats:
    sides = [evaluated(part, columns) for part in node.parts]
    known = [[_label(each, other.labels or ()) for each in own.labels or ()] for own, other in (sides, sides[::-1])]
    if node.kind in ("==", "!=") and all(known):
        places = {label: place for place, label in enumerate(known[0] + known[1])}
        left, right = (_each_row(side, [places[each] for each in own]) for side, own in zip(sides, known, strict=True))
    elif node.kind in ("==", "!=") and any(known) and "number" in (part.kind for part in node.parts):
        labelled, number = sides if known[0] else sides[::-1]
        left = _each_row(labelled, [each == number_text(number.numbers[0]) for each in labelled.labels or ()])
        right = np.ones(1)
    else:
        left, right = (
            _truth(part) if part.kind == "text" and fold(part.value) in _TRUTH else numbers_of(part, columns)
            for part in node.parts
        )
    sign = np.sign(left - right) * ~np.isclose(left, right, rtol=_EQUAL, atol=0)
    return np.where(np.isnan(sign), np.nan, np.isin(sign, _SIGNS[node.kind]))


def _truth(text: Node) -> Floats:
    return np.array([float(_TRUTH[fold(text.value)])])


def _label(text: str, among: Sequence[str]) -> str:
    """As the other side spells it, if it does."""
    return next((each for each in (text, fold(text), _TRUTH.get(fold(text))) if each and each in among), text)


def _each_row(values: Values, of_labels: Sequence[float]) -> Floats:
    return np.asarray(np.r_[of_labels, np.nan][np.nan_to_num(values.numbers, nan=-1).astype(np.intp)])
