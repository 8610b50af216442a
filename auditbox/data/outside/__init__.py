"""Searches what a release holds outside its cells for real values. `docs/outside.md` explains each rule."""

import re
from collections.abc import Iterable, Sequence
from typing import get_args

from auditbox.data.formats import limits
from auditbox.data.formats.outside import extras_of
from auditbox.data.formats.raw import RawTable
from auditbox.data.outside.rows import real_rows
from auditbox.data.outside.text import Text
from auditbox.data.outside.values import Released, identifiers_in, lone_values_in
from auditbox.data.values.fields import Field
from auditbox.evidence.outside import Outside, Place

_LISTS: tuple[Place, ...] = ("names", "column_titles", "value_labels", "unused_labels", "settings")
"""Places whose pieces of text are in no order. There, a piece that repeats another, or that is also a cell of the
release, tells nothing new and is dropped."""
_UNCOUNTED: tuple[Place, ...] = ("names", "column_titles", "value_labels", "settings")
"""Places that are exempt from `_MOST_VALUES`, because in any file they have numbers for every column or label."""
_MOST_VALUES = 200
"""The numbers and repeated labels that a place may hold, besides two for each column. A title or a README has fewer.
More may be a real table with its values altered, in which a search would find nothing."""
_ENCODED = re.compile(r"[A-Za-z0-9+/]{65,}")
"""Longer than any word, or a SHA-256: base64 or hexadecimal, which could be anything."""


def search_outside(release: Sequence[RawTable], real: Sequence[Sequence[Field]]) -> tuple[Outside, ...]:
    """`real` has the typed columns of each table of people. Without any, nothing can be searched for."""
    pieces: dict[Place, list[str]] = {}
    unsearched: set[Place] = set()
    for extra in extras_of(release):
        pieces.setdefault(extra.place, []).extend(piece for piece in extra.text or () if piece.strip())
        if extra.text is None:
            unsearched.add(extra.place)
    fields = [field for table in real for field in table]
    known = {field.header.strip() for field in fields if field.real}
    pieces.setdefault("names", []).extend(c.header for t in release for c in t.columns if c.header.strip() not in known)
    released, found = Released(release, fields), []
    for place in get_args(Place):
        text = pieces.get(place, [])
        if text and place in _LISTS:
            text = [p for p in dict.fromkeys(map(str.strip, text)) if p and p not in known and p not in released.words]
        if text or place in unsearched:
            found.append(_searched(place, text, place not in unsearched, real, released))
    return tuple(found)


def _searched(
    place: Place, pieces: Sequence[str], whole: bool, real: Sequence[Sequence[Field]], released: Released
) -> Outside:
    text = Text(list(_first_of(pieces)), by_a_program=place in ("settings", "leftovers"))
    fields = [field for table in real for field in table if field.real]
    identifying, rare = identifiers_in(text, fields, released), lone_values_in(text, fields, released)
    rows = [real_rows(text, table, released) for table in real]
    if place not in _UNCOUNTED:
        values = text.count_values(column for field in fields for column in field.real)
        whole &= values <= _MOST_VALUES + 2 * len(fields) and not any(map(_ENCODED.search, pieces))
    whole &= bool(fields) and len(text.pieces) == len(pieces) and all(each.whole for each in rows)
    return Outside(
        place=place,
        searched=whole,
        lines=len(text.pieces),
        identifying=identifying,
        rare=rare,
        rows=sum(each.found for each in rows),
        rows_tried=max((each.tried for each in rows), default=0),
    )


def _first_of(pieces: Iterable[str]) -> Iterable[str]:
    left = limits.OUTSIDE_CHARACTERS
    for piece in pieces:
        if (left := left - len(piece)) < 0:
            return
        yield piece
