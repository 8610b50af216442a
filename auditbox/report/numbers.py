"""Dates and lists of columns as the report prints them."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime

from auditbox.report.text import printable
from auditbox.words.lists import listed

LONGEST_NAME = 60
# strftime would follow the machine's locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def day(when: date) -> str:
    return f"{when.day} {MONTHS[when.month - 1]} {when.year}"


def in_utc(when: datetime) -> datetime:
    return when.astimezone(UTC)


def moment(when: datetime) -> str:
    return f"{day(in_utc(when))}, {in_utc(when):%H:%M} UTC"


def quoted(column: str) -> str:
    return f"“{printable(column, LONGEST_NAME)}”"


def with_short_names(sentence: str) -> str:
    """A sentence of the policy's, with each column that it quotes cut as the report cuts it."""
    return re.sub("“([^“”]*)”", lambda match: quoted(match[1]), sentence)


def names(columns: Sequence[str], room: int = 160) -> str:
    """As many of the columns as fit in `room` characters, and how many more there are."""
    shown: list[str] = []
    for name in map(quoted, columns):
        room -= len(name) + 2
        if room < 0 and shown:
            return listed([*shown, f"{len(columns) - len(shown):,} more"], None)
        shown.append(name)
    return listed(shown, None)
