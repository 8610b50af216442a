"""The audit, from a study to its measurements. Start reading at `measure`."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from auditbox import describe
from auditbox.analyses import ANALYSES
from auditbox.annex import write_annex
from auditbox.data.model import Study
from auditbox.describe.usefulness import usefulness
from auditbox.evidence.measurements import Count, HoldoutCheck, Measure, Measurements, Planted
from auditbox.evidence.plan import Plan
from auditbox.experiment import blocks, holdout, setup, subgroups
from auditbox.experiment.analysis import Analysis
from auditbox.experiment.lean import lean
from auditbox.experiment.result import Result, together
from auditbox.experiment.setup import Experiment
from auditbox.experiment.space import shared_searches
from auditbox.findings.copies.assess import unique_members
from auditbox.findings.reencoding.relabelling import pair_labels
from auditbox.kernels.jobs import Job, Progress, part_of, run_jobs
from auditbox.stats.chance import within_budget

_CHECKED, _SEARCHED = 0.45, 0.55
"""How far the progress bar is after each. The checks make the searches for neighbours that the attacks use too."""


def measure(
    study: Study,
    plan: Plan,
    *,
    seed: int,
    progress: Progress = lambda stage, done: None,
    annex: Path | None = None,
    only: Collection[str] | None = None,
    plant: bool = True,
    keep_holdout: bool = False,
) -> Measurements:
    """Attack the release, with the holdout as the control unless a check contradicts it.

    `only` names some of `parts()`. Without `plant`, nothing shows that the attacks work, so nothing can pass. With
    `keep_holdout` the checks are reported, and it is the caller who acts on them.
    """
    if not study.tables:
        return Measurements(regime="synthetic_only", intake=study.intake)
    analyses = [each for each in ANALYSES if only is None or each.finding in only]
    # One BLAS thread: the cores are busy already, and a split sum would depend on their number.
    with threadpool_limits(1, "blas"):
        progress("Setting up", 0.0)
        study = pair_labels(study, seed)
        experiments = set_up(study, plan, seed)
        checks = check_holdout(experiments, part_of(progress, 0, _CHECKED))
        if not keep_holdout and any(check.contradicts for check in checks):
            study = study.without_holdout()
            experiments = set_up(study, plan, seed)
        progress("Searching the columns", _CHECKED)
        narrow = blocks.narrow_views(experiments) if analyses else []
        asides = _asides(study, experiments, only)
        found, planted, aside = _attack(
            [*experiments, *narrow], analyses, asides, plant, part_of(progress, _SEARCHED, 1)
        )
        if annex is not None:
            progress("Writing the annex", 1.0)
            write_annex(annex, study, found)
    first = experiments[0]
    return Measurements(
        regime="residual" if first.has_holdout else "naive",
        intake=study.intake,
        settings=settings(),
        only=None if only is None else tuple(sorted(only)),
        attacked_columns=sum(len(table.columns) for table in study.tables),
        member_targets=int(first.member.sum()),
        holdout_targets=int((~first.member).sum()),
        unique_people=unique_members(first),
        holdout_checks=checks,
        measures=found.measures,
        counts=_within_budget(found.counts),
        membership=found.membership,
        reencoding=found.reencoding,
        planted=_strongest(planted, first) if plant and analyses else None,
        **aside,
    )


def parts() -> tuple[str, ...]:
    """What can be measured apart."""
    return (*(each.finding for each in ANALYSES), "distances", "usefulness")


def settings() -> dict[str, int | float | str]:
    own = {name: value for each in ANALYSES for name, value in each.settings.items()}
    return {**setup.SETTINGS, **subgroups.SETTINGS, **blocks.SETTINGS, **own, **describe.SETTINGS}


def set_up(study: Study, plan: Plan, seed: int) -> list[Experiment]:
    """A view of each table's rows; and again, where there are any, with the releases that the recipient has."""
    alone = [setup.set_up(table, seed, plan) for table in study.tables]
    return alone + [
        setup.set_up(table, seed, plan, with_earlier_releases=True) for table in study.with_earlier_releases
    ]


def check_holdout(experiments: Sequence[Experiment], progress: Progress) -> tuple[HoldoutCheck, ...]:
    """Every analysis has its say, whichever were asked for. Those that contradict the holdout come first."""
    stage, controlled = "Checking the holdout", [each for each in experiments if each.has_holdout]
    checks = [*(analysis.check for analysis in ANALYSES if analysis.check), holdout.check]
    steps = [Job(stage, step) for each in controlled for step in shared_searches(each.view)]
    jobs = [Job(stage, partial(check, each)) for each in controlled for check in checks]
    made = (check for some in run_jobs([*steps, *jobs], progress)[len(steps) :] for check in some)
    return tuple(sorted(made, key=lambda check: not check.contradicts))


def _asides(study: Study, experiments: Sequence[Experiment], only: Collection[str] | None) -> dict[str, Job]:
    """What is measured once, by its place in the measurements."""
    first = experiments[0]
    jobs = {"descriptive": Job("Distances", partial(describe.describe, first, only), 2)}
    if only is None or "usefulness" in only:
        jobs["usefulness"] = Job("Usefulness", partial(usefulness, study, first.plan, first.view.seed), 0.1)
    if first.has_holdout:
        jobs["lean"] = Job("The lean", partial(lean, experiments[: len(study.tables)]), 0.2)
    return jobs


def _attack(
    experiments: Sequence[Experiment],
    analyses: Sequence[Analysis],
    asides: dict[str, Job],
    plant: bool,
    progress: Progress,
) -> tuple[Result, Result, dict[str, Any]]:
    """Every analysis on every view, and again on the leaks that it plants. The `asides` keep the cores busy too."""

    def job(stage: str, run: Callable[[Experiment], Result], on: Experiment, effort: float = 1) -> Job:
        return Job(stage, lambda: run(on).seen_in(on.name, on.sources), effort)

    pairs = [(analysis, each) for each in experiments for analysis in analyses]
    steps = [Job(analysis.stage, step) for analysis, each in pairs for step in analysis.steps(each.view)]
    attacks = [job(analysis.stage, analysis.run, each) for analysis, each in pairs]
    # A narrow view carries no pass, so it need not show that its attacks work.
    planting = [(analysis, each) for analysis, each in pairs if plant and not each.is_narrow]
    controls = [job("Planted leaks", analysis.on_planted_leaks, each, 0.3) for analysis, each in planting]
    results = iter(run_jobs([*steps, *asides.values(), *attacks, *controls], progress)[len(steps) :])
    aside = {name: next(results) for name in asides}
    return together(islice(results, len(attacks))), together(results), aside


def _within_budget(counts: tuple[Count, ...]) -> tuple[Count, ...]:
    tests = sum(count.people > 0 for count in counts)
    return tuple(Count(**dict(count) | {"p_value": within_budget(count.p_value, tests)}) for count in counts)


def _strongest(planted: Result, experiment: Experiment) -> Planted:
    """For each attack and view, the measure with the highest lower end, and the one with the largest sure excess."""
    attacks: dict[object, list[Measure]] = {}
    for each in planted.measures:
        if each.quantity in ("risk", "advantage"):
            attacks.setdefault((each.finding, each.attack, each.view), []).append(each)
    kept = []
    for own in attacks.values():
        own = [m for m in own if m.standing == "judged"] or own
        kept += [max(own, key=lambda m: m.corrected_low), max(own, key=lambda m: m.excess.low if m.excess else 0)]
    return Planted(people=int(experiment.is_member.sum()), measures=tuple(dict.fromkeys(kept)), counts=planted.counts)
