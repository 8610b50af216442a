"""Which column orders a person's rows."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from auditbox.data.model import MISSING, Aligned, Codes
from auditbox.data.roles import header_words
from auditbox.errors import InputError
from auditbox.evidence.plan import Plan, name_key

_TIME = re.compile(
    r"^(t|days?|weeks?|months?|years?|hours?|minutes?|seconds?|period|wave|visit|step)$"
    r"|\b(date|time|timestamp|day|dy|offset|seq|sequence|since|from)\b"
)
_RISING = 0.98
"""A file is sorted by a column that falls in at most one step in fifty from a person's row to their next."""


class Candidate(NamedTuple):
    """A column of numbers or dates."""

    name: str
    dated: bool
    codes: Codes
    """In the order of the values."""


def time_among(candidates: Iterable[Candidate], people: Codes) -> str | None:
    """A date; else a number by which the file is sorted within people; else a number that is named like a time.

    Of several, the one that most often differs from a person's row to their next. A birth date never does.
    """
    order = np.argsort(people, kind="stable")
    same = np.diff(people[order]) == 0
    ranked = []
    for name, dated, codes in candidates:
        own = codes[order]
        steps = np.diff(own)[same & (own[1:] != MISSING) & (own[:-1] != MISSING)]
        moves = np.count_nonzero(steps)
        rising = bool(moves) and np.count_nonzero(steps > 0) >= _RISING * moves
        named = bool(_TIME.search(header_words(name)))
        if moves and (dated or rising or named):
            ranked.append(((dated, rising and named, rising, moves), name))
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def with_time(table: Aligned, plan: Plan) -> Aligned:
    """`plan` is this table's own. A time column that the release lacks orders nothing."""
    prefix = f"{table.name}." if table.name else ""
    numeric = {c: column for c, column in enumerate(table.columns) if column.values is not None}
    if plan.time is None:
        found = (
            Candidate(each.name.removeprefix(prefix), each.dated, table.train.codes[c]) for c, each in numeric.items()
        )
        name = time_among(found, table.train.person)
        return replace(table, time=name and prefix + name)
    wanted = name_key(prefix + plan.shown(plan.time)) if plan.time else None
    column = next((column for column in table.columns if name_key(column.name) == wanted), None)
    if column and column.values is None and column.steps is None:
        raise InputError(
            f"The time column {column.name!r} holds neither numbers nor dates; give it a type or an order in the plan."
        )
    return replace(table, time=column.name if column else None)
