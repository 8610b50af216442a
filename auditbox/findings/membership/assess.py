"""Membership inference: how well the ensemble of scores tells members from the holdout."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditbox.data.model import Flags
from auditbox.evidence.measurements import Group, Measure, Membership, Quantity, Standing
from auditbox.experiment import closeness
from auditbox.experiment.analysis import on_a_copy
from auditbox.experiment.attacks import Score
from auditbox.experiment.blocks import found_blocks
from auditbox.experiment.drivers import strongest
from auditbox.experiment.result import Ranking, Result, together
from auditbox.experiment.search.derived import whole_row
from auditbox.experiment.search.groups import Groups
from auditbox.experiment.search.scores import score_rows, score_views
from auditbox.experiment.setup import Experiment, plant_leak
from auditbox.experiment.space import release_neighbours
from auditbox.experiment.subgroups import exposed_groups
from auditbox.experiment.view import shared
from auditbox.findings.membership import attack, boxes, densities, plants, search
from auditbox.stats import roc
from auditbox.stats.ensemble import Ensemble, cross_fit
from auditbox.stats.intervals import Estimate, difference, fisher_tail

FEWEST_PEOPLE = 2 * roc.FOLDS
"""On each side, for there to be a model to fit."""

_NEARLY = 0.8
CHANCE = 3.0**2
"""A column is a driver when a score of its own parts the two groups by over three standard errors."""

_LOW_FPRS: tuple[tuple[Quantity, float, Standing], ...] = (
    ("tpr_at_1pct_fpr", 0.01, "judged"),
    ("tpr_at_0_1pct_fpr", 0.001, "tripwire"),
)


@shared
def assess(experiment: Experiment) -> Result:
    """The ensemble of all scores; the density ratios alone; and the search over derived views and groups."""
    view = experiment.view
    if not _enough(experiment.member):
        return Result()
    if experiment.is_narrow:
        return _with_blocks(experiment, attack.scores(view))
    searched = score_rows(view)
    strong = list(search.strong_scores(experiment, view, searched))
    found = _with_blocks(
        experiment, [*attack.scores(view), *densities.scores(view), *boxes.scores(experiment), *strong]
    )
    return together((found, _densities_alone(experiment), search.count_exposed(experiment, searched, found)))


def planted(experiment: Experiment) -> Result:
    """A copy of the members for the ensemble and the search, and a thinly spread leak for the density ratios."""
    copied = plant_leak(experiment)
    if not _enough(copied.member):
        return Result()
    # Against a copy the model would rest on the distances, whatever else it had.
    found = on_a_copy(experiment, lambda copy: assess_scores(copy, list(closeness.distances(copy.view))))
    searched = score_views(copied.view, [replace(whole_row(copied.view), within=lambda group: True)], Groups())
    thin = _densities_alone(plants.thin_leak(experiment))
    # That leak is of a few people. It must not vouch for a view in which even a copy of everyone shows less.
    vouches = thin.measures[0].value.estimate <= found.measures[0].value.estimate
    return together((found, search.count_exposed(copied, searched), thin if vouches else Result()))


def _densities_alone(experiment: Experiment) -> Result:
    """A tripwire that tells a leak through many parameters from one through rows, which has other remedies."""
    member = experiment.member
    true, false = roc.rates(_fitted(experiment, densities.scores(experiment.view)).called, member, roc.REFIT)
    measure = _measure("advantage", difference(true, false), (true.value, false.value), member, "tripwire", 1)
    return Result(measures=(measure.model_copy(update={"attack": "densities"}),))


def _with_blocks(experiment: Experiment, scores: list[Score]) -> Result:
    """Where a block alone does nearly as well as the whole row with it, its columns are the first drivers."""
    blocks = found_blocks(experiment)
    in_blocks = [
        Score(f"block_{score.name}", score.values)
        for block in blocks
        for score in attack.scores(block.view)
        if score.name in attack.OF_A_BLOCK
    ]
    found = assess_scores(experiment, scores + in_blocks)
    leading = [name for block in blocks if _lead(assess(block)) >= _NEARLY * _lead(found) for name in _ranked(block)]
    drivers = tuple(dict.fromkeys(leading or found.measures[0].drivers or experiment.name.columns))
    found = replace(found, measures=tuple(each.model_copy(update={"drivers": drivers}) for each in found.measures))
    if blocks and found.membership:
        true, false = roc.rates(_fitted(experiment, scores).called, experiment.member)
        found = replace(
            found, membership=Membership(**dict(found.membership) | {"without_blocks": true.value - false.value})
        )
    return found


def _fitted(experiment: Experiment, scores: list[Score]) -> Ensemble:
    features = np.empty((len(scores), len(experiment.member)), np.float32)
    for feature, score in zip(features, scores, strict=True):
        feature[:] = score.values if len(score.values) == len(feature) else experiment.per_person(score.values)
    return cross_fit(features, experiment.member)


def _lead(result: Result) -> float:
    return roc.auc_value(result.ranking.scores, result.ranking.member) - 0.5 if result.ranking else 0.0


def _ranked(block: Experiment) -> tuple[str, ...]:
    return (*assess(block).seen_in(block.name, block.sources).measures[0].drivers, *block.name.columns)


def assess_scores(experiment: Experiment, scores: list[Score]) -> Result:
    member = experiment.member
    if not _enough(member):
        return Result()
    fitted = _fitted(experiment, scores)
    measures = tuple(_measures(experiment, fitted, _drivers(experiment, scores, fitted)))
    if experiment.planted:
        return Result(measures=measures)
    ranking = Ranking(experiment.attacked_numbers, fitted.scores, member)
    if experiment.name.kind == "block":  # its scores are among the whole row's, whose details stand for both
        return Result(measures=measures, ranking=ranking)
    features = {score.name: experiment.per_person(score.values) for score in scores if not score.columns}
    details = Membership(
        auc=roc.auc(fitted.scores, member, roc.REFIT).interval(),
        roc=roc.curve(fitted.scores, member),
        score_aucs={name: roc.auc_value(values, member) for name, values in features.items()},
        epsilon_low=roc.epsilon_low(fitted.scores, member, experiment.plan.generator.delta or 0.0, roc.REFIT),
        filtered=_filtered(experiment),
    )
    return Result(measures=measures, membership=details, ranking=replace(ranking, features=features))


def _enough(member: Flags) -> bool:
    return bool(min(member.sum(), (~member).sum()) >= FEWEST_PEOPLE)


def _measures(experiment: Experiment, fitted: Ensemble, drivers: tuple[str, ...]) -> Iterator[Measure]:
    every: dict[Group, Flags] = {"everyone": np.ones(len(experiment.member), np.bool_)}
    if not experiment.planted and experiment.standing() == "judged":
        every |= {name: experiment.per_person(among) > 0 for name, among in exposed_groups(experiment.view).items()}
    tried = {"judged": 2, "tripwire": 2 * len(every) - 1 if experiment.standing() == "judged" else 3}
    for group, among in every.items():
        member, scores = experiment.member[among], fitted.scores[among]
        if not _enough(member):
            continue
        true, false = roc.rates(fitted.called[among], member, roc.REFIT)
        found: list[tuple[Quantity, Standing, Estimate, float, float]] = [
            ("advantage", "judged", difference(true, false).not_negative(), true.value, false.value)
        ]
        for quantity, fpr, standing in _LOW_FPRS[: 2 if group == "everyone" else 1]:
            tpr = roc.tpr_at(scores, member, fpr, roc.REFIT)
            found.append((quantity, standing, tpr, tpr.value, fpr))
        for quantity, standing, estimate, members, control in found:
            standing = experiment.standing(standing) if group == "everyone" else "tripwire"
            measure = _measure(quantity, estimate, (members, control), member, standing, tried[standing])
            yield measure.model_copy(update={"group": group, "drivers": drivers})


def _measure(
    quantity: Quantity, estimate: Estimate, rates: tuple[float, float], member: Flags, standing: Standing, tried: int
) -> Measure:
    return Measure(
        finding="membership",
        attack="ensemble",
        quantity=quantity,
        standing=standing,
        members=rates[0],
        control=rates[1],
        member_people=int(member.sum()),
        holdout_people=int((~member).sum()),
        value=estimate.interval(),
        corrected_low=estimate.corrected_low(standing, tried),
    )


def _drivers(experiment: Experiment, scores: list[Score], fitted: Ensemble) -> tuple[str, ...]:
    """The columns whose own scores part the two groups most, beyond chance.

    The models' slopes would not do: among correlated scores they credit columns almost at random.
    """
    families: dict[str, dict[int, float]] = {}
    shares = np.zeros(len(experiment.view.columns))
    for score, separation in zip(scores, fitted.separations, strict=True):
        if score.name == search.STRONG:
            np.maximum.at(shares, list(score.columns), float(separation) ** 2 - CHANCE)
        elif score.columns and score.name not in attack.OF_THE_ROW:
            families.setdefault(score.name, {})[score.columns[0]] = float(separation) ** 2
    for name, strengths in families.items():
        # A score of several columns credits each with what all of them do, so only its lead over the rest counts.
        common = 0 if name in attack.OF_ONE_COLUMN else np.median(list(strengths.values()))
        for column, strength in strengths.items():
            shares[column] = max(shares[column], strength - common - CHANCE)
    return strongest(experiment.view, shares)


def _filtered(experiment: Experiment) -> bool:
    """Whether too few members are among the people nearest to the release, as when close rows were removed."""
    member, shares = experiment.member, (0.002, 0.01, 0.05, 0.25)
    p_values = []
    for scale in ("range", "blend"):
        distance = experiment.per_person(release_neighbours(experiment.view, scale).distances[:, 0])
        for cut in np.quantile(distance, shares):
            close = distance <= cut
            p_values.append(fisher_tail(*(int(f.sum()) for f in (close & ~member, ~member, close & member, member))))
    return min(p_values) * len(p_values) < 0.001
