"""How a column's numbers are distributed, and how finely they are written."""

from dataclasses import dataclass

import numpy as np

from auditbox.data.cells import Cells
from auditbox.data.model import Floats

SECOND = 1 / 86_400
"""In days, like every date."""
_CLOCK = (1.0, 3600 * SECOND, 60 * SECOND, SECOND, SECOND / 1000)
_POWERS = tuple(10.0**power for power in range(6, -9, -1))
_POINTS = 512
"""Two distributions are compared at about this many quantiles of each."""


@dataclass(frozen=True, eq=False)
class Spread:
    values: Floats
    """Ascending."""
    below: Floats
    """How many rows lie below each value, and then how many there are in all."""

    @staticmethod
    def of(*columns: Cells) -> "Spread":
        values = np.concatenate([cells.numbers for cells in columns])
        counts = np.concatenate([cells.number_counts for cells in columns])
        order = np.argsort(values, kind="stable") if len(columns) > 1 else slice(None)
        return Spread(values[order], np.r_[0.0, np.cumsum(counts[order])])

    @property
    def rows(self) -> float:
        return float(self.below[-1])

    def quantiles(self, shares: Floats) -> Floats:
        return self.values[np.searchsorted(self.below[1:-1], shares * self.rows, "right")]

    def share_to(self, points: Floats) -> Floats:
        return self.below[np.searchsorted(self.values, points, "right")] / self.rows

    def moved(self, scale: float, offset: float) -> "Spread":
        values = scale * self.values + offset
        return Spread(values, self.below) if scale > 0 else Spread(values[::-1], self.rows - self.below[::-1])


def misfit(one: Spread, other: Spread, slack: float = 0) -> float:
    """The largest gap between the two distribution functions, where values within `slack` count as equal."""
    gaps = []
    for ours, theirs in ((one, other), (other, one)):
        points = ours.values if len(ours.values) <= _POINTS else ours.quantiles(np.linspace(0, 1, _POINTS))
        gaps.append((ours.share_to(points) - theirs.share_to(points + slack)).max())
    return max(0.0, float(max(gaps)))


def chance_misfit(one: Spread, other: Spread) -> float:
    """What two samples of one population exceed one time in a hundred: the Kolmogorov-Smirnov bound."""
    return float(1.63 * (1 / one.rows + 1 / other.rows) ** 0.5)


def step_of(numbers: Floats, *, dated: bool = False) -> float:
    """The largest power of ten, or unit of the clock, of which the numbers are multiples; 0 if there is none."""
    sample = numbers[:: max(1, len(numbers) // _POINTS)]
    steps = np.array(_CLOCK if dated else _POWERS)
    places = sample / steps[:, None]
    whole = np.round(places)
    # A 32-bit float is right to seven digits, but no error may come near a whole step.
    error = 1e-4 / (steps[:, None] / SECOND) + 1e-15 * np.abs(places) if dated else 1.2e-7 * np.abs(places)
    fits = (np.abs(places - whole) <= np.minimum(error, 0.01)).all(axis=1)
    return float(steps[fits.argmax()]) if fits.any() else 0.0


def nearest(points: Floats, values: Floats) -> Floats:
    """For each of the values, the closest of the ascending `points`."""
    return points[np.searchsorted((points[1:] + points[:-1]) / 2, values)]
