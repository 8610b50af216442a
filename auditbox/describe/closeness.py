"""Distance to the closest record and the nearest-neighbour distance ratio."""

import numpy as np

from auditbox.data.model import Floats
from auditbox.describe.metrics import Metric, Searched, exact_rows, two_closest
from auditbox.describe.samples import first_targets
from auditbox.evidence.descriptive import Comparison, Distances, Spread
from auditbox.experiment.setup import Experiment
from auditbox.experiment.view import whole_keys

BENCHMARK_ROWS = 2_000
"""How many members' rows are measured against the holdout in the release's place."""
LEVELS = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95)
BINS = 20

_LOW_TAIL = 0.05


def distances(experiment: Experiment, metric: Metric) -> Distances:
    view = experiment.view
    is_member = experiment.member_rows
    rows = len(view.targets) if metric in ("gower", "hamming") else exact_rows(view)
    places = first_targets(experiment, rows)
    member = is_member[view.targets[places]]
    found = two_closest(Searched(view), metric, places)
    groups = {"members": found[member]}
    if experiment.has_holdout:
        holdout = np.flatnonzero(~is_member)
        distinct = holdout[np.unique(whole_keys(view)[0][holdout], return_index=True)[1]]
        groups["holdout"] = found[~member]
        groups["holdout_as_release"] = two_closest(Searched(view, distinct), metric, places[member][:BENCHMARK_ROWS])
    closest = {name: pairs[:, 0] for name, pairs in groups.items()}
    ratios = {name: _ratios(pairs) for name, pairs in groups.items() if np.isfinite(pairs).all()}
    return Distances(
        metric=metric,
        closest=_compare(closest, _round_up(float(np.quantile(found[:, 0], LEVELS[-1])))),
        ratio=_compare(ratios, 1.0) if "members" in ratios else None,
        members_under_holdout_5pct=_under(closest["members"], closest["holdout"]) if "holdout" in closest else None,
    )


def _ratios(pairs: Floats) -> Floats:
    """Two rows at distance 0, as cosine allows, are equally close."""
    return np.divide(pairs[:, 0], pairs[:, 1], out=np.ones(len(pairs)), where=pairs[:, 1] > 0)


def _under(members: Floats, holdout: Floats) -> float:
    """Rows that tie with the holdout's cut count in the same proportion on both sides, so chance still gives 5%."""
    cut = np.quantile(holdout, _LOW_TAIL, method="inverted_cdf")
    tied = (_LOW_TAIL - (holdout < cut).mean()) / (holdout == cut).mean()
    return float((members < cut).mean() + tied * (members == cut).mean())


def _round_up(distance: float) -> float:
    """The end of the chart's axis: 1, 2 or 5 times a power of ten."""
    if distance < 1e-12:
        return 1.0
    power = 10.0 ** np.floor(np.log10(distance))
    return float(next(step * power for step in (1, 2, 5, 10, 20) if step * power > distance))


def _compare(groups: dict[str, Floats], end: float) -> Comparison:
    def spread(values: Floats) -> Spread:
        bins = np.minimum(values / end * BINS, BINS - 1).astype(np.intp)
        return Spread(
            rows=len(values),
            mean=float(values.mean()),
            quantiles=np.quantile(values, LEVELS).tolist(),
            histogram=(np.bincount(bins, minlength=BINS) / len(values)).tolist(),
        )

    edges = np.linspace(0, end, BINS + 1).tolist()
    return Comparison(levels=LEVELS, edges=edges, **{name: spread(values) for name, values in groups.items()})
