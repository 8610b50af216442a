"""The audit, from typed tables to measurements. Start reading at `measure_tables`."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from auditbox import describe
from auditbox.analyses import ANALYSES, SETTINGS, TRIPWIRES
from auditbox.annex import write_annex
from auditbox.data.model import Aligned, Column, Table
from auditbox.errors import InputError
from auditbox.evidence.intake import FileRead, Intake
from auditbox.evidence.measurements import Measurements, Planted
from auditbox.evidence.plan import Plan, name_key
from auditbox.experiment import holdout
from auditbox.experiment.result import Result, together
from auditbox.experiment.setup import Experiment, plant_leak, set_up
from auditbox.findings import at_risk
from auditbox.findings.copies import assess as copies
from auditbox.findings.membership import assess as membership
from auditbox.findings.reencoding.relabelling import pair_labels
from auditbox.kernels.jobs import Job, Progress, run_jobs


def measure_tables(
    tables: Aligned | None,
    intake: Intake,
    plan: Plan,
    *,
    seed: int,
    progress: Progress = lambda stage, done: None,
    annex: Path | None = None,
    only: Collection[str] | None = None,
) -> Measurements:
    """Attack the release, with the holdout as the control unless a check contradicts it."""
    if tables is None:
        return Measurements(regime="synthetic_only", intake=intake)
    # One BLAS thread: the cores are busy already, and a split sum would depend on their number.
    with threadpool_limits(1, "blas"):
        tables, intake = pair_labels(tables, intake, seed)
        experiment, found, planted = _attack(tables, plan, seed, progress, only)
        checks = found.checks
        if any(check.contradicts for check in checks):
            identifiers = tuple(replace(each, holdout=None) for each in tables.identifiers)
            tables = replace(tables, holdout=None, identifiers=identifiers)
            experiment, found, planted = _attack(tables, plan, seed, progress, only)
        if annex is not None:
            progress("Writing the annex", 1.0)
            fitted = membership.ensemble(experiment)
            write_annex(
                annex, experiment, tables, at_risk.reasons(experiment, found), fitted.scores if fitted else None
            )
    return Measurements(
        regime="residual" if experiment.has_holdout else "naive",
        intake=intake,
        settings=SETTINGS,
        only=None if only is None else tuple(sorted(only)),
        attacked_columns=len(tables.columns),
        member_targets=int(experiment.member.sum()),
        holdout_targets=int((~experiment.member).sum()),
        unique_people=copies.unique_members(experiment),
        holdout_checks=tuple(sorted(checks, key=lambda check: not check.contradicts)),
        measures=found.measures,
        counts=found.counts,
        membership=found.membership,
        reencoding=found.reencoding,
        planted=planted,
        descriptive=found.descriptive,
    )


def _attack(
    tables: Aligned, plan: Plan, seed: int, progress: Progress, only: Collection[str] | None
) -> tuple[Experiment, Result, Planted | None]:
    """Every analysis on the release, and again on a planted copy of the members, which each must catch."""
    progress("Setting up", 0.0)
    run = set_up(tables, seed, _linkage(tables, plan), plan.declaration())
    analyses = [each for each in ANALYSES if only is None or each.finding in only]
    jobs = [Job(each.stage, partial(each.read, run)) for each in analyses]
    jobs += [Job("Tripwires", partial(read, run, tables)) for f, read in TRIPWIRES.items() if only is None or f in only]
    if run.has_holdout and analyses:
        jobs.append(Job("Checking the holdout", partial(holdout.assess, run, tables), 0.3))
    if only is None:
        jobs.insert(0, Job("Distances", lambda: Result(descriptive=describe.describe(run, tables, plan)), 2))
    elif "distances" in only:
        jobs.append(Job("Distances", lambda: Result(descriptive=describe.distances(run, plan))))
    leak = plant_leak(run) if analyses else run
    controls = [Job("Planted-leak control", partial(each.read, leak), 0.3) for each in analyses]
    steps = [Job(each.stage, step) for each in analyses for step in each.steps(run.view)]
    results = run_jobs([*steps, *jobs, *controls], progress)[len(steps) :]
    planted = _strongest(together(results[len(jobs) :]), leak) if analyses else None
    return run, together(results[: len(jobs)]), planted


def _strongest(control: Result, leak: Experiment) -> Planted:
    """For each finding the judged measure with the highest lower end, and the one with the largest sure excess."""
    kept = []
    for finding in dict.fromkeys(measure.finding for measure in control.measures):
        own = [m for m in control.measures if m.finding == finding and m.quantity in ("risk", "advantage")]
        own = [m for m in own if m.standing == "judged"] or own
        kept += [max(own, key=lambda m: m.corrected_low), max(own, key=lambda m: m.excess.low if m.excess else 0)]
    return Planted(people=int(leak.is_member.sum()), measures=tuple(dict.fromkeys(kept)), counts=control.counts)


def _linkage(tables: Aligned, plan: Plan) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    if plan.linkage is None:
        return None
    numbers = {name_key(column.name): c for c, column in enumerate(tables.columns)}
    for name in plan.linkage[0] + plan.linkage[1]:
        if name_key(plan.shown(name)) not in numbers:
            raise InputError(f"The plan's linkage names {name!r}, which is not among the columns that can be attacked.")
    first, second = (tuple(sorted({numbers[name_key(plan.shown(name))] for name in side})) for side in plan.linkage)
    return first, second


def warm_up() -> None:
    """Compile every kernel, by auditing made-up data."""
    random = np.random.default_rng(0)
    values = np.r_[np.nan, np.arange(99.0)]
    columns = tuple(Column(str(c), 100, values if c < 3 else None, quasi_identifier=c == 0) for c in range(5))
    train, release, control = (
        Table(random.integers(100, size=(5, 300), dtype=np.int32), np.arange(300, dtype=np.int32) + 300 * side)
        for side in range(3)
    )
    intake = Intake(release=FileRead(format="made up", rows=300, columns=5), columns=())
    for distance in ("gower", "euclidean", "cosine", "hamming"):
        only = None if distance == "gower" else ("distances",)
        measure_tables(Aligned(columns, train, release, control), intake, Plan(distance=distance), seed=0, only=only)
