"""What an attacker who knows the family of curves gets back from a release of `controls.encoders`.

These are the three decodings in section 4.1 of the paper that the encoders follow. The audit itself never uses them:
its decoders are told nothing.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from auditbox.controls.encoders import Curves, slide
from auditbox.controls.frames import numbers, numeric_columns
from auditbox.data.model import Flags, Floats, Rows


def infer_membership(release: pd.DataFrame, curves: Curves, people: pd.DataFrame, tolerance: float = 1e-4) -> Flags:
    """Whether each person lies on a curve of the release, to within `tolerance` of a standard deviation."""
    return _nearest_curves(release, curves, people)[0] <= tolerance


def discover_attribute(release: pd.DataFrame, curves: Curves, people: pd.DataFrame, secret: str) -> "pd.Series[str]":
    """Each person's category in `secret`, read off the curve that passes nearest to their numbers."""
    return release[secret].iloc[_nearest_curves(release, curves, people)[1]].set_axis(people.index)


def reconstruct(release: pd.DataFrame, curves: Curves, step_back: Callable[[Floats], Floats]) -> pd.DataFrame:
    """The source table of a release made by `slide`, given the inverse of its step."""
    return slide(release, curves, step_back)


def _nearest_curves(release: pd.DataFrame, curves: Curves, people: pd.DataFrame) -> tuple[Floats, Rows]:
    """Each person's distance from the nearest curve at their own reference value, and a release row on that curve."""
    known, rows = numbers(people, numeric_columns(release)), np.flatnonzero(curves.carried(release))
    places = numbers(people, [curves.reference])[:, 0]
    points = curves.move(release, np.tile(rows, len(people)), np.repeat(places, len(rows)))
    points = points.reshape(len(people), len(rows), -1)
    gaps = np.abs(points - known[:, None]) / np.maximum(np.nanstd(known, axis=0), np.finfo(float).tiny)
    distances = np.where(np.isnan(points) & np.isnan(known[:, None]), 0, np.nan_to_num(gaps, nan=1)).max(axis=2)
    return distances.min(axis=1), rows[distances.argmin(axis=1)]
