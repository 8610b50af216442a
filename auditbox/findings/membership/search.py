"""The search over views and people: are the best-scored people of any group, in any derived view, mostly members?

Views, groups and scores owe nothing to who is a member. So if the release owes nothing to members either, they fall
among the best-scored as they would in a shuffle, and the test is exact. It pays for every view, group and depth.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import gammaln

from auditbox.data.model import Flags, Floats, Rows
from auditbox.evidence.base import because
from auditbox.evidence.measurements import Searched
from auditbox.experiment.attacks import Score
from auditbox.experiment.counting import LEAK_P, Hits, Side, count
from auditbox.experiment.drivers import MOST_DRIVERS
from auditbox.experiment.result import Result
from auditbox.experiment.search.groups import Group, everyone, searched_rows
from auditbox.experiment.search.scores import Scored, among_everyone
from auditbox.experiment.setup import Experiment
from auditbox.experiment.view import View
from auditbox.stats.roc import auc_value

SURE_ODDS = 5.0
"""People count as exposed where members' odds of being named are this many times the holdout's. A slighter excess is
for the advantage to weigh."""
_DEPTHS = 2 ** np.arange(14) - 1
"""A group's ranking is cut just above its 1st, 2nd, 4th, 8th, ... holdout person."""
_BUDGET = {"ensemble": 0.1, "everyone": 0.2, "groups": 0.7}
"""How the false alarms are shared. The ensemble gets least: cross-fitted scores make the test not quite exact."""
_SURE_P = LEAK_P / 100
"""A wider cut is preferred to the surest only if it stays beyond chance however many counts the audit has."""
_WORTH_TELLING = 0.05
"""The best of thousands of cuts always looks striking. Unless its p-value is under this, a fixed cut is reported."""
_NEARLY = 0.85
"""A cut that names a view, or a group, says more, so it is reported if it finds nearly as many people as another."""
STRONG = "derived_view"
_STRONG_Z = 4.0
"""A derived view joins the ensemble when it parts everyone by so many standard errors, which chance hardly does."""


@dataclass(frozen=True, eq=False)
class _Cut:
    scored: Scored
    group: Group
    named: Rows
    """The people above the cut."""
    tried: float
    p_value: float
    """Roughly, with `tried` paid for."""
    beyond: float
    """The members among them, less a penalty for each mistake."""


def strong_scores(experiment: Experiment, view: View, found: Sequence[Scored]) -> Iterator[Score]:
    """The views that tell members from the holdout among everyone, as scores for the ensemble."""
    rows = np.searchsorted(searched_rows(view), view.targets, "right") - 1
    for scored in (each for each in found if each.groups[0].kind == "everyone"):
        member = experiment.member[scored.groups[0].people]
        members, others = int(member.sum()), int((~member).sum())
        error = ((members + others + 1) / (12 * max(members * others, 1))) ** 0.5
        if members and others and auc_value(scored.values[: len(member)], member) - 0.5 > _STRONG_Z * error:
            yield Score(STRONG, among_everyone(view, scored)[rows], scored.columns)


def count_exposed(experiment: Experiment, found: Sequence[Scored], ensemble: Result | None = None) -> Result:
    """The cut that exposes most members, of those that are beyond chance; or else the least likely by chance."""
    member, view = experiment.member, experiment.view
    ranked = (
        [Scored("ensemble", (), [everyone(view)], ensemble.ranking.scores)] if ensemble and ensemble.ranking else []
    )
    places = cache(lambda groups: _Places(groups, member, len(found)))
    cuts = [cut for scored in (*ranked, *found) for cut in places(tuple(scored.groups)).cuts(scored)]
    sure = [cut for cut in cuts if cut.p_value < _SURE_P]
    widest = max(
        sure,
        key=lambda cut: cut.beyond * _NEARLY ** ((cut.group.column is None) + (not cut.scored.columns)),
        default=None,
    )
    cut = widest or min(cuts, key=lambda cut: cut.p_value, default=None)
    if cut is None:
        return Result()
    cut = cut if cut.p_value < _WORTH_TELLING else cuts[0]
    group, named = member[cut.group.people], member[cut.named]
    hits = Hits(
        members=Side(int(group.sum()), int(named.sum())),
        holdout=Side(int((~group).sum()), int((~named).sum())),
        rows=experiment.training_rows(searched_rows(view)[cut.named]),
        columns=view.names(cut.scored.columns[:MOST_DRIVERS]) or (ensemble.measures[0].drivers if ensemble else ()),
        tried=cut.tried,
    )
    column = None if cut.group.column is None else view.columns[cut.group.column].name
    made, left_out = sum(len(each.groups) for each in found), sum(each.left_out for each in found)
    where = Searched(derived=cut.scored.kind, among=cut.group.kind, column=column, made=made, left_out=left_out)
    counted = count("membership", "search", [hits], because("exposed.stands_out"))
    return replace(counted, counts=tuple(each.model_copy(update={"searched": where}) for each in counted.counts))


class _Places:
    """Where the rankings of some groups are cut. That is the same for every view that is searched in them."""

    def __init__(self, groups: Sequence[Group], member: Flags, views: int) -> None:
        sizes = np.array([len(group.people) for group in groups])
        self._people, starts = np.concatenate([group.people for group in groups]), np.cumsum(sizes) - sizes
        self._keys = np.repeat(np.arange(len(sizes)) << 48, sizes) | np.arange(len(self._people))
        self._is_other = ~member[self._people]
        others = np.flatnonzero(self._is_other)
        before = np.searchsorted(others, starts)
        holdout = np.searchsorted(others, starts + sizes) - before
        tested = (holdout[:, None] > 2 * _DEPTHS) & (holdout < sizes)[:, None]
        group, depth = np.nonzero(tested)
        self._group, self._wrongly, self._starts, self._before = group, _DEPTHS[depth], starts[group], before[group]
        self._members, self._holdout = (sizes - holdout)[group], holdout[group]
        whole = np.array([each.kind == "everyone" for each in groups])
        shares = np.where(whole, _BUDGET["everyone"], _BUDGET["groups"] / max(1, (~whole).sum())) / max(views, 1)
        self._depths, self._shares = tested.sum(axis=1)[group], shares[group]

    def cuts(self, scored: Scored) -> Iterator[_Cut]:
        """The first cut of the first group; the least likely by chance; and the widest that is surely beyond it."""
        if not len(self._group):
            return
        order, wrongly, members, holdout = self._ranked(scored.values), self._wrongly, self._members, self._holdout
        hits = np.flatnonzero(self._is_other.take(order))[self._before + wrongly] - self._starts - wrongly
        tried = self._depths / (_BUDGET["ensemble"] if scored.kind == "ensemble" else self._shares)
        # So far out in the tail, the first term of the hypergeometric sum is most of it.
        logs = _log_choose(members, hits) + _log_choose(holdout, wrongly)
        logs -= _log_choose(members + holdout, hits + wrongly)
        sure = (hits > 0) & (hits * (holdout - wrongly) >= SURE_ODDS * wrongly * (members - hits))
        logs = np.where(sure, logs + np.log(tried), np.inf)
        # Deeper cuts find a few more members by luck, so chance and its error count against them several times.
        expected = wrongly * members / holdout
        beyond = hits - SURE_ODDS * (expected + np.sqrt(expected))
        widest = np.where(logs < np.log(_SURE_P), beyond, -np.inf).argmax()
        for at in dict.fromkeys((0, int(logs.argmin()), int(widest))):
            named = self._people[order[self._starts[at] :][: hits[at] + wrongly[at]]]
            yield _Cut(scored, scored.groups[self._group[at]], named, tried[at], np.exp(min(logs[at], 0)), beyond[at])

    def _ranked(self, values: Floats) -> Rows:
        """Each group's places, from the highest score. Ties fall in the seeded order. One sort serves all groups."""
        keys = np.rint(values.clip(-127, 127) * -(2**16)).astype(np.int64)
        keys += 2**23
        keys <<= 24
        keys |= self._keys
        keys.sort()
        return np.asarray(keys & (1 << 24) - 1)


def _log_choose(n: Rows, k: Rows) -> Floats:
    factorials = _log_factorials(1 << int(n.max()).bit_length())
    return np.asarray(factorials[n] - factorials[k] - factorials[n - k])


@cache
def _log_factorials(count: int) -> Floats:
    return np.asarray(gammaln(np.arange(count) + 1))
