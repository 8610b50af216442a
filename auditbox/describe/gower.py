"""Gower's (1971) distance as it is published: ranges span all the files, and a pair with a missing value is left out.

It is a mean over a varying number of columns, which no sum of 16-bit gaps can rank. Among rows with equally many
missing values the sum nearly ranks it, and bounds it. So the quick search proposes rows, and the search in double
precision is left only the targets for which the bound does not prove that the closest was among them.
"""

import numpy as np

from auditbox.data.model import MISSING, Codes, Floats, Rows
from auditbox.describe.metrics import Searched, halved, most_similar, shares_of_range
from auditbox.experiment.space import on_scale, space
from auditbox.experiment.view import View
from auditbox.kernels.index import build_index
from auditbox.kernels.neighbours import nearest

_PROPOSED = 4


def published_gower(view: View, places: Rows) -> Floats:
    """The distance from each target at `places` to the most similar release row."""
    grid, own = space(view, "range"), view.real[:, view.targets[places]]
    queries, points = grid.targets[:, places], grid.release.copy()
    numbers = [c for c, column in enumerate(view.columns) if column.values is not None]
    for c in numbers:
        scaled = on_scale(shares_of_range(view.columns[c]), grid.full)
        queries[c], points[c] = scaled[own[c]], scaled[view.release[c]]
    weights = grid.weights[:, None] * (own != MISSING)
    lacking, gaps = np.count_nonzero(own == MISSING, axis=0), np.count_nonzero(view.release == MISSING, axis=0)
    measure, best, unproven = _Exact(view, own), np.ones(len(places)), []
    # Rows with few values most easily equal a target in all that they share, and then its search is over.
    for count in np.unique(gaps)[::-1]:
        rows, asked = np.flatnonzero(gaps == count), np.flatnonzero(best > 0)
        index = build_index(points.take(rows, axis=1), grid.caps, grid.weights)
        found = nearest(index, queries[:, asked], _PROPOSED, weights=weights[:, asked])
        # Each missing value added at most a whole gap to the sum, and rounding at most one step for each number.
        sums = (found.distances - len(numbers)) / grid.full - count
        least = sums / np.maximum(len(own) - np.maximum(lacking[asked], count), 1)[:, None]
        least[found.rows < 0] = np.inf
        for bound, proposed in zip(least.T, found.rows.T, strict=True):
            measure.improve(best, asked[bound < best[asked]], rows[proposed[bound < best[asked]]])
        unproven.append((rows, asked, np.maximum(least[:, -1], 0)))
    for rows, asked, bound in unproven:
        if len(asked := asked[bound < best[asked]]):
            closer = most_similar(Searched(view, release_rows=rows), places[asked], best[asked])
            measure.improve(best, asked[closer >= 0], rows[closer[closer >= 0]])
    return best


class _Exact:
    def __init__(self, view: View, own: Codes) -> None:
        self._own, self._release = own, view.release
        self._numbers = {c: halved(column) for c, column in enumerate(view.columns) if column.values is not None}
        self._categories = [c not in self._numbers for c in view.every_column]

    def improve(self, best: Floats, asked: Rows, rows: Rows) -> None:
        """Lower `best` to the distance from each target that is asked about to its row of the release."""
        own, other = self._own.take(asked, axis=1), self._release.take(rows, axis=1)
        compared = (own != MISSING) & (other != MISSING)
        similarity = (compared & (own == other))[self._categories].sum(axis=0, dtype=np.float64)
        for c, (above, span) in self._numbers.items():
            similarity += np.where(compared[c], 1 - np.abs(above[own[c]] - above[other[c]]) / span, 0)
        best[asked] = np.minimum(best[asked], 1 - similarity / np.maximum(compared.sum(axis=0), 1))
