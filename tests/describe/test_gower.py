import numpy as np
import pytest

from auditbox.describe import gower


def plain_gower(view):
    """Every target against every release row."""
    own, other = view.real[:, view.targets, None], view.release[:, None, :]
    gaps = np.where((own == 0) | (other == 0), np.nan, own != other)
    for c, column in enumerate(view.columns):
        if column.values is not None:
            gaps[c] = np.abs(column.values[own[c]] - column.values[other[c]]) / np.ptp(column.values[1:])
    compared = np.count_nonzero(~np.isnan(gaps), axis=0)
    return np.where(compared, np.nansum(gaps, axis=0) / np.maximum(compared, 1), 1).min(axis=1)


@pytest.mark.parametrize("missing", [0, 0.01, 0.1, 0.5])
@pytest.mark.parametrize("indexed", [4, 100, 10_000])
def test_the_search_finds_what_comparing_every_pair_does(people, staged, monkeypatch, missing, indexed):
    monkeypatch.setattr(gower, "_WORTH_AN_INDEX", indexed)

    def wide(n, seed):
        parts = [people(n, 10 * seed + part, missing).add_suffix(f" {part}") for part in range(3)]
        return parts[0].join(parts[1:])

    view = staged(wide(150, 1), wide(600, 2), wide(150, 3))[0].view
    assert gower.published_gower(view, np.arange(300)) == pytest.approx(plain_gower(view), abs=1e-12)
