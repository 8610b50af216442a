"""Releases that are far from every real row and still encode each person.

The curves follow section 3 of "Privacy-Enhancing or Privacy-Elusion Technology? A Critical View of (Pseudo)Synthetic
Data Based on Deep Learning". Every number is a function of one reference column, t. An encoder lays a curve through
real people and releases other points of it; categories travel unchanged.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from auditbox.controls.frames import numbers, numeric_columns, shuffled, with_numbers
from auditbox.data.model import Flags, Floats, Rows

_REDRAWS = 50


@dataclass(frozen=True)
class Parabolas:
    """One parabola for each row, through two opposite corners of the table's domain."""

    reference: str
    low: Floats
    high: Floats
    """The anchors: a bound for each numeric column, in the table's order."""

    @classmethod
    def around(cls, table: pd.DataFrame, reference: str, margin: float = 0.0) -> "Parabolas":
        """Anchors at each column's least and greatest value, moved out by `margin` of its range."""
        values = numbers(table, numeric_columns(table))
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        return cls(reference, low - margin * (high - low), high + margin * (high - low))

    def carried(self, table: pd.DataFrame) -> Flags:
        """A row with no reference value, or level with an anchor, is on no parabola."""
        share = self._share(table, numbers(table, [self.reference])[:, 0])
        return (share > 0) & (share < 1)

    def move(self, table: pd.DataFrame, rows: Rows, places: Floats) -> Floats:
        """Where the curve of each of `rows` is when the reference column has the value in `places`."""
        values = numbers(table, numeric_columns(table))[rows]
        old, new = (self._share(table, t)[:, None] for t in (numbers(table, [self.reference])[rows, 0], places))
        span = self.high - self.low
        bend = (values - self.low - span * old) / (old * (1 - old))
        moved: Floats = self.low + span * new + bend * new * (1 - new)
        return moved

    def _share(self, table: pd.DataFrame, t: Floats) -> Floats:
        at = numeric_columns(table).index(self.reference)
        share: Floats = (t - self.low[at]) / (self.high[at] - self.low[at])
        return share


@dataclass(frozen=True)
class Polynomials:
    """One polynomial through all the rows that share a value of `group`. It is stable for a dozen rows or so."""

    reference: str
    group: str

    def carried(self, table: pd.DataFrame) -> Flags:
        """A curve has one point for each reference value, so of rows that tie only the first is on it."""
        keys = table[[self.group, self.reference]]
        return np.asarray(keys.notna().all(axis=1) & ~keys.duplicated())

    def move(self, table: pd.DataFrame, rows: Rows, places: Floats) -> Floats:
        """As `Parabolas.move`. A column that a row lacks is missing from that row's point too."""
        values, t = numbers(table, numeric_columns(table)), numbers(table, [self.reference])[:, 0]
        moved = values[rows]
        for nodes, asked in self._groups(table, rows):
            present = ~np.isnan(values[nodes])
            for c in np.flatnonzero(present.any(axis=0)):
                through = nodes[present[:, c]]
                moved[asked, c] = _lagrange(t[through], places[asked]) @ values[through, c]
        moved[:, numeric_columns(table).index(self.reference)] = places
        return np.where(np.isnan(values[rows]), np.nan, moved)

    def _groups(self, table: pd.DataFrame, rows: Rows) -> Iterator[tuple[Rows, Rows]]:
        labels, carried = pd.factorize(table[self.group])[0], self.carried(table)
        for label in np.unique(labels[rows]):
            yield np.flatnonzero((labels == label) & carried), np.flatnonzero(labels[rows] == label)


Curves = Parabolas | Polynomials


def encode(train: pd.DataFrame, curves: Curves, seed: int, *, points: int = 1, censor: float = 0.0) -> pd.DataFrame:
    """Release `points` random points for each row, at reference values like the real ones, in a random order.

    A point within `censor` standard deviations of a real row is drawn again, and left out if that never helps.
    """
    random, columns = np.random.default_rng(seed), numeric_columns(train)
    carried = np.flatnonzero(curves.carried(train))
    rows, t = np.repeat(carried, points), numbers(train, [curves.reference])[carried, 0]
    too_near = _censor(numbers(train, columns), censor)
    moved, waiting = np.empty((len(rows), len(columns))), np.arange(len(rows))
    for _ in range(_REDRAWS):
        moved[waiting] = curves.move(train, rows[waiting], np.quantile(t, random.random(len(waiting))))
        waiting = waiting[too_near(moved[waiting])]
        if not len(waiting):
            break
    return shuffled(with_numbers(train.iloc[rows], columns, moved).drop(waiting), random)


def slide(table: pd.DataFrame, curves: Curves, step: Callable[[Floats], Floats]) -> pd.DataFrame:
    """Move each row along its curve from reference value t to `step(t)`: the deterministic choice of points."""
    rows = np.flatnonzero(curves.carried(table))
    moved = curves.move(table, rows, step(numbers(table, [curves.reference])[rows, 0]))
    return with_numbers(table.iloc[rows], numeric_columns(table), moved)


def rescale(train: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Bend, stretch and shift each numeric column, keeping the order of its values; shuffle the rows."""
    random, columns = np.random.default_rng(seed), numeric_columns(train)
    values = numbers(train, columns)
    low, span = np.nanmin(values, axis=0), np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    power, stretch, shift = random.uniform([[0.6], [1.0], [0.1]], [[1.5], [1.5], [0.3]], (3, len(columns)))
    shares = (values - low) / np.where(span > 0, span, 1)
    return shuffled(with_numbers(train, columns, low + span * (shift + stretch * shares**power)), random)


def rotate(train: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Turn the standardised numeric columns by a random rotation. The rows keep their order."""
    columns = numeric_columns(train)
    values = numbers(train, columns)
    centre, spread = np.nanmean(values, axis=0), _spread(values)
    rotation = np.linalg.qr(np.random.default_rng(seed).standard_normal((len(columns), len(columns))))[0]
    turned = np.nan_to_num((values - centre) / spread) @ rotation
    return with_numbers(train, columns, centre + spread * turned)


def _lagrange(nodes: Floats, places: Floats) -> Floats:
    """Shape (places, nodes): the polynomials that are 1 at their own node and 0 at the others."""
    own = np.eye(len(nodes), dtype=np.bool_)
    factors = (places[:, None, None] - nodes) / (nodes[:, None] - nodes + own)
    basis: Floats = np.where(own, 1, factors).prod(axis=2)
    return basis


def _spread(values: Floats) -> Floats:
    spread = np.nanstd(values, axis=0)
    return np.where(spread > 0, spread, 1)


def _censor(real: Floats, radius: float) -> Callable[[Floats], Flags]:
    centre, spread = np.nanmean(real, axis=0), _spread(real)
    tree = KDTree(np.nan_to_num((real - centre) / spread))
    return lambda new: tree.query(np.nan_to_num((new - centre) / spread), distance_upper_bound=radius)[0] < radius
