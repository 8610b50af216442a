"""Numbers as a reader says them. Rounding never hides a risk or moves it across its limit."""

import math
from decimal import ROUND_CEILING, Context, Decimal

from auditbox.evidence.base import Interval


def figure(value: float, limit: float | None = None, least: int = 3) -> str:
    """Three decimals, or as many more as keep `value` on its own side of `limit` and, if positive, of zero."""
    marks = [mark for mark in (limit, 0.0 if value > 0 else None) if mark is not None]
    digits = next((d for d in range(least, 7) if all(_side(round(value, d), m) == _side(value, m) for m in marks)), 7)
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


def _side(value: float, mark: float) -> int:
    return (value > mark) - (value < mark)


def limit_figure(limit: float) -> str:
    """A policy's own figure as it was typed; a limit derived from a number of people, to two significant digits."""
    if round(limit, 2) == limit:
        return f"{limit:.2f}"
    return f"{limit:.7f}".rstrip("0") if round(limit, 4) == limit else f"{float(f'{limit:.2g}'):.7f}".rstrip("0")


def span(interval: Interval, limit: float | None = None) -> str:
    return f"{figure(interval.low, limit)} to {figure(interval.high, limit)}"


def with_span(interval: Interval, limit: float | None = None) -> str:
    return f"{figure(interval.estimate, limit)} ({span(interval, limit)})"


def percent(share: float) -> str:
    """One decimal, or more where that would make some look like none."""
    digits = next((d for d in range(1, 6) if share <= 0 or round(100 * share, d) > 0), 6)
    return f"{100 * share:.{digits}f}%"


def percent_up(share: float) -> str:
    """Two significant digits, rounded up, for a figure that would flatter the audit if it were too small."""
    rounded = Context(prec=2, rounding=ROUND_CEILING).multiply(Decimal(str(share)), 100)
    return f"{rounded.normalize():f}%"


def out_of(*rates: float) -> list[str]:
    """Rates as "46 in 100", over one denominator that is large enough to show the largest of them."""
    top = max(rates)
    base = next((n for n in (100, 1000, 10_000) if top == 0 or top * n >= 5), 100_000)
    return [f"{_share_of(rate, base)} in {base:,}" for rate in rates]


def _share_of(rate: float, base: int) -> str:
    whole = round(rate * base)
    if whole == 0 and rate > 0:
        return "fewer than 1"
    return f"more than {base - 1:,}" if whole == base and rate < 1 else f"{whole:,}"


def expected(count: float) -> str:
    return "fewer than 0.1" if 0 < count < 0.1 else f"{count:,.1f}".removesuffix(".0")


def many(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def people(count: int) -> str:
    return many(count, "person", "people")


def rounded_up(risk: float) -> str:
    """The next hundredth above, for "the risk is under"."""
    return f"{(math.floor(risk * 100) + 1) / 100:.2f}"


def per(base: int, risk: Interval, limit: float) -> tuple[str, str, str]:
    """A risk's estimate and range in so many of `base`: whole numbers, unless those would blur it with its limit."""

    def shown(value: float, whole: int) -> str:
        on_its_side = _side(whole, round(limit * base, 6)) == _side(value, limit) or not limit
        return f"{whole:,}" if on_its_side else figure(value * base, limit * base, least=1)

    estimate, low, high = (max(0.0, end) for end in (risk.estimate, risk.low, risk.high))
    return (
        shown(estimate, round(estimate * base)),
        shown(low, math.floor(round(low * base, 6))),
        shown(high, math.ceil(round(high * base, 6))),
    )
