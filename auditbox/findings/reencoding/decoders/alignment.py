"""Any change that keeps the row order, or a real identifier: predict each real row from the release row paired with it.

Files that are sorted alike, or that drift alike, also make paired rows alike, and a partially synthetic release keeps
some columns on purpose. So a column counts as recovered only if the paired row predicts it far better than the rows
beside it in the file and the kept columns do. A person is found when their recovered values pick them out.
"""

from dataclasses import dataclass

import numpy as np

from auditbox.data.model import MISSING, Codes, Flags, Floats, Rows
from auditbox.experiment.distributions import ranks
from auditbox.experiment.pairs import runs
from auditbox.experiment.space import full_scale, on_scale
from auditbox.experiment.view import View
from auditbox.findings.reencoding.decoders.hits import ChanceEvents, Decoded
from auditbox.findings.reencoding.decoders.samples import centred, standard, varied
from auditbox.kernels.index import build_index
from auditbox.kernels.neighbours import nearest
from auditbox.threads import out_of_turn

ALIGNED_PAIRS = 2_000
FEWEST_PAIRS = 24
KEPT_AGREEMENT = 0.9
"""Cohen's kappa from which a column was kept, not changed."""
RECOVERED_ERROR = 0.5
"""The paired row must leave at most this share of the squared error that the other predictors leave."""

_WINDOW = 10
_COLUMNS = 32
_LEVELS = 8
_FEWEST_ROWS = 5
"""A feature that fewer rows bear out can be predicted by luck."""
_ERROR_FLOOR = 0.02


@dataclass(frozen=True, eq=False)
class Recovered:
    rows: Rows
    """The real rows that were examined."""
    hits: Decoded
    columns: tuple[int, ...]


def decode(view: View, real: Codes, release: Codes, pairs: tuple[Rows, Rows], *, plain: bool) -> Recovered | None:
    """`pairs` are rows of `real` and of `release`, one pair for each person, in the order that aligns them.

    People whom the paired row picks out as it stands count only with `plain`.
    """
    if len(pairs[0]) < FEWEST_PAIRS:
        return None
    chosen, beside = _runs(len(pairs[0]))
    own, paired = real[:, pairs[0][chosen]], release[:, pairs[1][chosen]]
    numeric, labels = varied(view)
    kept = [c for c in numeric + labels if _kept(own[c], paired[c])]
    changed = [c for c in numeric[:_COLUMNS] + labels[:_COLUMNS] if c not in kept]
    truth, column = _features(view, own, changed)
    # Beyond the first columns only plain values are offered, which is enough to undo a rotation of them all.
    told = np.r_[_features(view, paired, changed + kept[:_COLUMNS])[0], _values(view, paired, numeric[_COLUMNS:])]
    with out_of_turn():
        guessed = _left_out_fit(told, truth)
    error = ((truth - guessed) ** 2).mean(axis=1) + _ERROR_FLOOR
    good = error < RECOVERED_ERROR
    if good.any():
        good[good] = error[good] < RECOVERED_ERROR * _error_without_pair(view, own, truth[good], kept, beside)
    recovered = tuple(dict.fromkeys(column[good][np.argsort(error[good].round(6), kind="stable")].tolist()))
    hits, by_chance = np.zeros(len(chosen), np.bool_), 0
    # One derived column among freshly drawn ones, such as a total, gives nobody away.
    if recovered and len(recovered) >= min(3, len(changed) / 2):
        moved = (own[list(recovered)] != paired[list(recovered)]).mean(axis=0) >= 0.5
        hits = moved & _picks_out(guessed[good], truth[good], beside)
        if not plain:
            hits &= ~_picks_out_as_it_stands(view, own, paired, recovered, beside)
        by_chance = int(_picks_out(guessed[good][:, beside[0]], truth[good], beside[1:]).sum())
    by_chance = max(by_chance, len(chosen) // (len(beside) + 1))
    control = ChanceEvents("neighbouring_rows", by_chance, len(hits), 1.0)
    return Recovered(pairs[0][chosen], Decoded(hits, (control,)), recovered)


def _runs(pairs: int) -> tuple[Rows, Rows]:
    """Runs of consecutive pairs from all over the file; and for each pair its neighbours, mirrored at a run's ends."""
    chosen = runs(pairs, ALIGNED_PAIRS)
    length = chosen.shape[1]
    place = np.tile(np.arange(length), len(chosen))
    steps = (np.arange(1, _WINDOW + 1)[:, None] * [1, -1]).reshape(-1, 1)
    inside = (place + steps >= 0) & (place + steps < length)
    return chosen.ravel(), np.arange(len(place)) + np.where(inside, steps, -steps)


def _kept(own: Codes, paired: Codes) -> bool:
    size = max(own.max(), paired.max()) + 1
    chance = np.bincount(own, minlength=size) @ np.bincount(paired, minlength=size) / len(own) ** 2
    return bool((own == paired).mean() - chance >= KEPT_AGREEMENT * (1 - chance))


def standardised(features: Floats) -> Floats:
    """Missing values fall on the mean."""
    scaled = centred(features.copy())[0]
    scaled /= np.maximum(np.sqrt(np.einsum("ij,ij->i", scaled, scaled) / scaled.shape[1]), 1e-9)[:, None]
    return scaled


def _values(view: View, codes: Codes, columns: tuple[int, ...]) -> Floats:
    return standardised(np.array([standard(view, c)[codes[c]] for c in columns]).reshape(-1, codes.shape[1]))


def _features(view: View, codes: Codes, columns: list[int]) -> tuple[Floats, Rows]:
    """A number's value and its rank in its own table, and flags for the commonest categories; and each one's column."""
    features, owners = [], []
    for c in columns:
        _, place, counts = np.unique(codes[c], return_inverse=True, return_counts=True)
        if len(place) - counts.max() < _FEWEST_ROWS:
            continue
        if view.columns[c].values is None:
            common = np.argsort(-counts, kind="stable")[:_LEVELS]
            made = [place == level for level in common if counts[level] >= _FEWEST_ROWS]
        else:
            rank = np.where(codes[c] == MISSING, np.nan, (np.cumsum(counts) - counts / 2)[place])
            made = [standard(view, c)[codes[c]], rank]
        features += made
        owners += [c] * len(made)
    return standardised(np.array(features, np.float64).reshape(-1, codes.shape[1])), np.array(owners, np.intp)


def _left_out_fit(inputs: Floats, outputs: Floats) -> Floats:
    """Each row's outputs as predicted by a ridge regression on all other rows, in closed form (Allen, 1974)."""
    inputs = np.r_[inputs, np.ones((1, outputs.shape[1]))]
    solved = np.linalg.inv(inputs @ inputs.T + np.eye(len(inputs))) @ inputs
    leverage = (inputs * solved).sum(axis=0)
    guessed: Floats = outputs - (outputs - (outputs @ solved.T) @ inputs) / (1 - leverage)
    return guessed


def _error_without_pair(view: View, own: Codes, truth: Floats, kept: list[int], beside: Rows) -> Floats:
    """What is left of each feature's variance given the real rows beside it, and those alike in the kept columns."""
    predictors = [truth[:, beside[:2]].mean(axis=1), truth[:, beside[:8]].mean(axis=1)]
    if kept := kept[:_COLUMNS]:
        predictors.append(_left_out_fit(_features(view, own, kept)[0], truth))
        predictors.append(truth[:, _alike(view, own, kept)].mean(axis=2))
    guessed = [_left_out_fit(np.array([p[f] for p in predictors]), truth[f : f + 1])[0] for f in range(len(truth))]
    error: Floats = ((truth - guessed) ** 2).mean(axis=1) + _ERROR_FLOOR
    return error


def _alike(view: View, own: Codes, columns: list[int]) -> Codes:
    full, numeric = full_scale(len(columns)), np.array([view.columns[c].values is not None for c in columns])
    places = [on_scale(ranks(view, c)[own[c]], full) if n else own[c] for c, n in zip(columns, numeric, strict=True)]
    points, caps = np.array(places).astype(np.uint16), np.where(numeric, full, 1).astype(np.uint16)
    rows = np.arange(own.shape[1], dtype=np.int32)
    return nearest(build_index(points, caps, full // caps), points, 4, owners=(rows, rows)).rows


def _picks_out(guessed: Floats, truth: Floats, beside: Rows) -> Flags:
    """Whether each guess is nearer to its own real row than to any beside it."""
    distances = [np.abs(guessed - truth[:, rows]).sum(axis=0) for rows in (slice(None), *beside)]
    return np.asarray(distances[0] + 1e-9 < np.min(distances[1:], axis=0))


def _picks_out_as_it_stands(view: View, own: Codes, paired: Codes, columns: tuple[int, ...], beside: Rows) -> Flags:
    """The same with nothing decoded: both rows' features are on one scale."""
    both = _features(view, np.hstack([own, paired]), list(columns))[0]
    return _picks_out(both[:, own.shape[1] :], both[:, : own.shape[1]], beside)
