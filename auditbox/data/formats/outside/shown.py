"""OpenDocument stores the text that a cell shows beside its value. A program that changes one may leave the other."""

import re

_DIGITS = re.compile(r"[0-9]+")
_EXPONENT = re.compile(r"(?<=[0-9])E[-+]?[0-9]{1,3}(?![0-9])")
_MOST_DIGITS = 20
"""A float has no more."""


def beyond_the_value(text: str, attribute: str) -> str:
    """The text, without its digits if a format could have made them of the value; "" if no word or number is left.

    `attribute` is like `value="1.5` or `date-value="2020-03-14`, and empty for a cell of text.
    """
    kind, _, value = attribute.partition('="')
    if kind == "value" and _is_rounded_from(bare := _EXPONENT.sub("", text), value):
        text = _DIGITS.sub("", bare)
    elif kind in ("date-value", "time-value") and _is_part_of(text, value):
        text = _DIGITS.sub("", text)
    return text if any(map(str.isalnum, text)) else ""


def _is_rounded_from(text: str, value: str) -> bool:
    """In any unit that is a power of ten, as percentages and thousands are."""
    shown = "".join(_DIGITS.findall(text)).strip("0")
    digits = "".join(_DIGITS.findall(_EXPONENT.sub("", value.upper()))).lstrip("0")
    if len(shown) > _MOST_DIGITS:
        return False
    down = digits.ljust(len(shown), "0")[: len(shown)]
    return shown == down or int(shown) == int(down) + 1 or (shown == "1" and down >= "5")


def _is_part_of(text: str, value: str) -> bool:
    """A year may be cut to two digits, an hour be out of 12, a time be rounded up, and a date have no separators."""
    parts, clock = ([int(each[:9]) for each in _DIGITS.findall(own)] for own in (value, value.partition("T")[2]))
    known = {0, 12, *parts, *(part % size for part in parts for size in (12, 100)), *(part + 1 for part in clock)}
    together = "".join(_DIGITS.findall(value))
    return all(shown in together or int(shown[:9]) in known for shown in _DIGITS.findall(text))
