"""The audit, from a study to its measurements. Start reading at `measure`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from auditbox import describe
from auditbox.analyses import ANALYSES
from auditbox.data.model import Study
from auditbox.describe.usefulness import usefulness
from auditbox.evidence.measurements import Measure, Measurements, Planted
from auditbox.evidence.plan import Plan
from auditbox.experiment import holdout
from auditbox.experiment.analysis import Analysis, Checks, Subject, sure_risk
from auditbox.experiment.blocks import found_blocks
from auditbox.experiment.counting import within_budget
from auditbox.experiment.lean import lean
from auditbox.experiment.result import Result, together
from auditbox.experiment.setup import Experiment
from auditbox.experiment.space import shared_searches
from auditbox.experiment.twins import unique_members
from auditbox.experiment.views import SETTINGS, RealSides, Views, views_of
from auditbox.kernels.runtime import one_blas_thread
from auditbox.tasks import Progress, Task, part_of, run_tasks
from auditbox.threads import in_threads, turns_if_small

_CHECKED = 0.55
"""How far the progress bar is once the holdout is checked. The searches that the attacks share are done by then."""


@dataclass(frozen=True, eq=False)
class Outcome:
    measurements: Measurements
    """All that may leave the worker."""
    found: Result
    """With each person's scores and the people exposed, by the numbers and rows of `study`."""
    study: Study


def measure(
    study: Study,
    plan: Plan,
    *,
    seed: int,
    progress: Progress = lambda stage, done: None,
    only: Collection[str] | None = None,
    plant: bool = True,
    keep_holdout: bool = False,
    real_sides: RealSides | None = None,
) -> Outcome:
    """Attack the release, with the holdout as the control unless a check contradicts it.

    `only` names some of `parts()`. Without `plant`, nothing shows that the attacks work, so nothing can pass. With
    `keep_holdout` the checks are reported, and it is the caller who acts on them.
    """
    if not study.tables:
        return Outcome(Measurements(regime="synthetic_only", intake=study.intake), Result(), study)
    analyses = [each for each in ANALYSES if only is None or each.finding in only]
    with one_blas_thread(), turns_if_small(_rows(study)):
        # 1. Pool members and holdout into views that hide who is who.
        progress("Setting up", 0.0)
        views = views_of(study, plan, seed, real_sides)
        beside = _Beside(views, analyses if plant else (), only)
        # 2. Check the holdout, and go on without one that is no control group.
        checks = _check_holdout(views, bool(analyses), beside, part_of(progress, 0, _CHECKED))
        if not keep_holdout and any(check.contradicts for check in checks):
            views = views_of(views.study.without_holdout(), plan, seed)
            beside = _Beside(views, analyses if plant else (), only)
        # 3. Run every attack on every view, and again on a leak that is planted for it.
        views = views.with_blocks() if analyses else views
        found = _attack(views, analyses, beside, part_of(progress, _CHECKED, 1))
    # 4. Keep the figures apart from what points at people.
    return Outcome(_measurements(views, checks, found, beside, only), found, views.study)


def parts() -> tuple[str, ...]:
    """What can be measured apart."""
    return (*(each.finding for each in ANALYSES), "distances", "usefulness")


def settings() -> dict[str, int | float | str]:
    return {
        **SETTINGS,
        **{name: value for each in ANALYSES for name, value in each.settings.items()},
        **describe.SETTINGS,
    }


def _rows(study: Study) -> int:
    return sum(side.rows for table in study.tables for side in (table.train, table.holdout, table.release) if side)


class _Beside:
    """The tasks beside the attacks. None of them waits for the search for blocks."""

    def __init__(self, views: Views, planted: Sequence[Analysis], only: Collection[str] | None) -> None:
        first, useful = views.rows[0], only is None or "usefulness" in only
        kept = partial(usefulness, views.study, first.plan, first.view.seed)
        self.described = Task("Distances", partial(describe.describe, first, only), 2)
        self.kept = Task("Usefulness", lambda: kept() if useful else None, 0.1)
        self.leaning = Task("The lean", lambda: lean(views.own_rows) if first.has_holdout else None, 0.2)
        self.plants = [Task("Planted leaks", partial(a.control, each), 0.3) for each in views.every for a in planted]


def _check_holdout(views: Views, will_attack: bool, beside: _Beside, progress: Progress) -> Checks:
    """Every analysis has its say, whichever were asked for. The checks that contradict the holdout come first."""
    if not views.everyone.has_holdout:
        return ()
    stage = "Checking the holdout"
    # The search for blocks is wanted next if the holdout stands, and keeps the cores busy meanwhile.
    blocks = [Task("Searching the columns", partial(found_blocks, each)) for each in views.rows if will_attack]
    steps = [Task(stage, step) for each in views.rows for step in shared_searches(each.view)]
    steps += [Task(stage, step) for each in views.people for step in each.view.steps()]
    askers: list[Callable[[Subject], Checks]] = [*(analysis.checks for analysis in ANALYSES), _of_the_real_files]
    asked = [Task(stage, partial(_answers, ask, views)) for ask in askers]
    run_tasks([*blocks, *steps, *asked], progress, spare=[*beside.plants, beside.kept, beside.described])
    return tuple(sorted((check for task in asked for check in task.result), key=lambda check: not check.contradicts))


def _of_the_real_files(subject: Subject) -> Checks:
    return holdout.check(subject) if isinstance(subject, Experiment) and not subject.name.with_earlier_releases else ()


def _answers(ask: Callable[[Subject], Checks], views: Views) -> Checks:
    """The people are the same in every view, so a check that one view can make is not untested for another's sake."""
    made = [check for some in in_threads(ask, views.every) for check in some]
    answered = {check.check for check in made if check.tested}
    return tuple(check for check in made if check.tested or check.check not in answered)


def _attack(views: Views, analyses: Sequence[Analysis], beside: _Beside, progress: Progress) -> Result:
    """The long steps that attacks share start first. What is only described keeps the cores busy beside them."""
    steps = [Task(a.stage, step) for each in views.rows for a in analyses for step in a.steps(each.view)]
    attacks = [Task(a.stage, partial(a.attack, each)) for each in views.every for a in analyses]
    run_tasks([*steps, beside.described, beside.kept, beside.leaning, *attacks, *beside.plants], progress)
    return together(task.result for task in attacks)


def _measurements(
    views: Views, checks: Checks, found: Result, beside: _Beside, only: Collection[str] | None
) -> Measurements:
    everyone, planted = views.everyone, together(task.result for task in beside.plants)
    return Measurements(
        regime="residual" if everyone.has_holdout else "naive",
        intake=views.study.intake,
        settings=settings(),
        only=None if only is None else tuple(sorted(only)),
        attacked_columns=sum(len(table.columns) for table in views.study.tables),
        member_targets=int(everyone.member.sum()),
        holdout_targets=int((~everyone.member).sum()),
        unique_people=max(map(unique_members, (everyone, *views.own_rows))),
        holdout_checks=checks,
        lean=beside.leaning.result,
        measures=found.measures,
        counts=within_budget(found.counts),
        membership=found.membership,
        reencoding=found.reencoding,
        planted=_strongest(planted, int(everyone.is_member.sum())) if beside.plants else None,
        descriptive=beside.described.result,
        usefulness=beside.kept.result,
    )


def _strongest(planted: Result, people: int) -> Planted:
    """For each attack and view, the measure with the highest lower end, and the one that is caught most surely."""
    attacks: dict[object, list[Measure]] = {}
    for each in planted.measures:
        if each.quantity in ("risk", "advantage"):
            attacks.setdefault((each.finding, each.attack, each.view), []).append(each)
    kept = []
    for own in attacks.values():
        own = [m for m in own if m.standing == "judged"] or own
        kept += [max(own, key=lambda m: m.corrected_low), max(own, key=sure_risk)]
    return Planted(people=people, measures=tuple(dict.fromkeys(kept)), counts=planted.counts)
