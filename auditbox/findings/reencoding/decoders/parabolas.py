"""Each person slid along a parabola through two corners of the table's domain, the anchors.

Sliding keeps the bend, (x - line(t)) / ((t - a)(b - t)), where t is the reference column, a and b are its anchors and
the line joins the corners. The search tries reference columns and likely anchors, then fits the anchors to the pairs
that it found.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from auditbox.data.model import Floats
from auditbox.experiment.view import View, shared
from auditbox.findings.reencoding.decoders.anchors import Anchors, fitted, guesses
from auditbox.findings.reencoding.decoders.inverses import (
    Inverse,
    Screened,
    screen,
    with_best_columns,
)
from auditbox.findings.reencoding.decoders.samples import (
    LABEL_COLUMNS,
    NUMBER_COLUMNS,
    REFERENCE_COLUMNS,
    Sample,
    screening_samples,
    varied,
)

NAME = "parabolas"
SCREEN_COLUMNS = 7

_FEW_NUMBERS = 16
_FINALISTS = 3
_REFITS = 6
_SCALE_ROWS = 128


@dataclass(frozen=True, eq=False)
class _Attempt:
    found: Screened
    corners: Anchors


@shared
def search(view: View, published: tuple[tuple[float, float], ...]) -> tuple[Inverse, int] | None:
    """The best inverse and how many were tried. `published` is the training range of each varied numeric column."""
    numeric, labels = varied(view)
    if len(numeric) < 2:
        return None
    likely, near, far = guesses(view, published)
    # Categories help where numbers are few and alike, but mislead if they were renamed.
    helpers = dict.fromkeys([(), labels[:SCREEN_COLUMNS] if len(numeric) <= _FEW_NUMBERS else ()])

    def others(reference: int, most: int) -> tuple[int, ...]:
        return tuple(c for c in numeric[: most + 1] if c != reference)[:most]

    def attempt(reference: int, corners: Anchors, helping: tuple[int, ...]) -> _Attempt:
        inverse = _inverse(view, reference, corners, others(reference, SCREEN_COLUMNS), helping)
        return _Attempt(screen(view, inverse), corners)

    def improved(best: _Attempt) -> _Attempt:
        (reference,), helping = best.found.inverse.given, best.found.inverse.labels
        # Anchors near the first ones can only sharpen a gain that those have shown.
        further = far + near if best.found.promising else far
        best = _best(chain([best], (attempt(reference, corners, helping) for corners in further)))
        for _ in range(_REFITS if best.found.promising and not best.found.decisive else 0):
            again = attempt(reference, fitted(best.corners, best.found, best.found.inverse.numbers), helping)
            if _gain(again) <= _gain(best):
                break
            best = again
        return best

    def strongest() -> _Attempt:
        finalists = []
        for helping in helpers:
            first = []
            for c in references:
                first.append(_best(attempt(c, corners, helping) for corners in likely))
                if first[-1].found.decisive:
                    return first[-1]
            finalists += sorted(first, key=_gain, reverse=True)[:_FINALISTS]
        return _best(map(improved, finalists))

    references = numeric[:REFERENCE_COLUMNS]
    best = strongest()
    (reference,), corners = best.found.inverse.given, best.corners
    numbers = others(reference, NUMBER_COLUMNS)
    if best.found.promising and len(numbers) > SCREEN_COLUMNS:
        corners = fitted(corners, best.found, numbers)
    whole = _inverse(view, reference, corners, numbers, labels[:LABEL_COLUMNS])
    tried = len(helpers) * (len(references) * len(likely) + min(len(references), _FINALISTS) * len(near + far))
    return with_best_columns(view, best.found, whole).inverse, tried


@shared
def _scale_rows(view: View) -> Sample:
    return screening_samples(view)[0].part(slice(_SCALE_ROWS))


def _gain(attempt: _Attempt) -> float:
    return attempt.found.gain


def _best(attempts: Iterable[_Attempt]) -> _Attempt:
    made = []
    for each in attempts:
        made.append(each)
        if each.found.decisive:
            break
    return max(made, key=_gain)


def _inverse(
    view: View, reference: int, corners: Anchors, numbers: tuple[int, ...], labels: tuple[int, ...]
) -> Inverse:
    def bends(sample: Sample, columns: tuple[int, ...]) -> Floats:
        (low, high), (lows, highs) = corners[reference], corners[list(columns)].T[:, :, None]
        share = (sample.numbers([reference]) - low) / (high - low or 1)
        # Level with an anchor, every parabola is at the same point.
        width = np.where(np.abs(share - 0.5) == 0.5, np.nan, share * (1 - share))
        found: Floats = (sample.numbers(columns) - lows - (highs - lows) * share) / width
        return found

    # Bends have long tails, so they are squashed around the middle of the real ones.
    ordered = np.sort(bends(_scale_rows(view), numbers), axis=1)
    last = np.maximum((~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1, 0)
    low, middle, high = np.nan_to_num(np.take_along_axis(ordered, last * [1, 4, 7] // 8, axis=1)).T
    spread = np.maximum(high - low, 1.0)

    def place(sample: Sample, columns: tuple[int, ...]) -> Floats:
        at = [numbers.index(c) for c in columns]
        off = bends(sample, columns) - middle[at, None]
        shares: Floats = 0.5 + off / (2 * (spread[at, None] + np.abs(off)))
        return shares

    return Inverse(NAME, place, numbers, labels, given=(reference,))
