"""The audit, from a study to its measurements. Start reading at `measure`."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from auditbox import describe
from auditbox.analyses import ANALYSES
from auditbox.annex import write_annex
from auditbox.data.model import Study
from auditbox.evidence.descriptive import Descriptive
from auditbox.evidence.measurements import HoldoutCheck, Measure, Measurements, Planted
from auditbox.evidence.plan import Plan
from auditbox.experiment import blocks, holdout, setup, subgroups
from auditbox.experiment.analysis import Analysis
from auditbox.experiment.result import Result, together
from auditbox.experiment.setup import Experiment
from auditbox.experiment.space import shared_searches
from auditbox.findings.copies.assess import unique_members
from auditbox.findings.reencoding.relabelling import pair_labels
from auditbox.kernels.jobs import Job, Progress, part_of, run_jobs

_CHECKING = 0.35
"""The share of the progress bar that the checks take. They make the searches that the attacks use too."""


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
        checks = check_holdout(experiments, part_of(progress, 0, _CHECKING))
        if not keep_holdout and any(check.contradicts for check in checks):
            study = study.without_holdout()
            experiments = set_up(study, plan, seed)
        found, planted, described = _attack(experiments, analyses, only, plant, part_of(progress, _CHECKING, 1))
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
        counts=found.counts,
        membership=found.membership,
        reencoding=found.reencoding,
        planted=_strongest(planted, first) if plant and analyses else None,
        descriptive=described,
    )


def parts() -> tuple[str, ...]:
    """What can be measured apart."""
    return (*(each.finding for each in ANALYSES), "distances")


def settings() -> dict[str, int | float | str]:
    own = {name: value for each in ANALYSES for name, value in each.settings.items()}
    return {**setup.SETTINGS, **subgroups.SETTINGS, **blocks.SETTINGS, **own, **describe.SETTINGS}


def set_up(study: Study, plan: Plan, seed: int) -> list[Experiment]:
    return [setup.set_up(table, seed, plan) for table in study.tables]


def check_holdout(experiments: Sequence[Experiment], progress: Progress) -> tuple[HoldoutCheck, ...]:
    """Every analysis has its say, whichever were asked for. Those that contradict the holdout come first."""
    stage, controlled = "Checking the holdout", [each for each in experiments if each.has_holdout]
    checks = [*(analysis.check for analysis in ANALYSES if analysis.check), holdout.check]
    steps = [Job(stage, step) for each in controlled for step in shared_searches(each.view)]
    jobs = [Job(stage, partial(check, each)) for each in controlled for check in checks]
    made = (check for some in run_jobs([*steps, *jobs], progress)[len(steps) :] for check in some)
    return tuple(sorted(made, key=lambda check: not check.contradicts))


def _attack(
    experiments: Sequence[Experiment],
    analyses: Sequence[Analysis],
    only: Collection[str] | None,
    plant: bool,
    progress: Progress,
) -> tuple[Result, Result, Descriptive | None]:
    """Every analysis on every view, and again on the leaks that it plants; and the measures that are not judged."""

    def job(stage: str, run: Callable[[Experiment], Result], on: Experiment, effort: float = 1) -> Job:
        return Job(stage, lambda: run(on).seen_in(on.name, on.sources), effort)

    narrow = [
        block
        for each in experiments
        if analyses
        for block in (*blocks.found_blocks(each), *blocks.declared_block(each))
    ]
    pairs = [(analysis, each) for each in experiments for analysis in analyses]
    pairs += [
        (analysis, each)
        for each in narrow
        for analysis in analyses
        if analysis.finding not in ("identity", "reencoding")
    ]
    steps = [Job(analysis.stage, step) for analysis, each in pairs for step in analysis.steps(each.view)]
    attacks = [job(analysis.stage, analysis.run, each) for analysis, each in pairs]
    controls = [
        job("Planted leaks", analysis.on_planted_leaks, each, 0.3)
        for analysis, each in pairs
        if plant and not each.is_narrow
    ]
    describing = Job("Distances", partial(describe.describe, experiments[0], only), 2)
    described, *results = run_jobs([*steps, describing, *attacks, *controls], progress)[len(steps) :]
    return together(results[: len(attacks)]), together(results[len(attacks) :]), described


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
