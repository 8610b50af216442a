"""Auditing a release and its drafts, each as `run` would."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from auditbox import engine
from auditbox.data.formats.interface import Selection
from auditbox.data.formats.raw import RawTable
from auditbox.data.formats.reading import Part, Source
from auditbox.data.linked.sources import read_source
from auditbox.data.model import Study
from auditbox.data.values.spelling import File
from auditbox.evidence.judgement import Assessment, Circumstances
from auditbox.evidence.measurements import Measurements
from auditbox.evidence.outside import Place
from auditbox.evidence.plan import Plan
from auditbox.evidence.repair import Figures, Recipe, Repair, Step
from auditbox.evidence.usefulness import Usefulness
from auditbox.experiment.views import RealSides
from auditbox.judging import Policy, judge
from auditbox.kernels.runtime import free_ended_audits
from auditbox.loading import study_of
from auditbox.rehearsal import measuring
from auditbox.rehearsal.rounds import Rehearsed, Tables
from auditbox.repairing.lean import strongest_lean
from auditbox.repairing.reruns import Reruns, Shadows, layouts_of, of_rounds, with_the_rest
from auditbox.repairing.steps.drawing import Draft
from auditbox.repairing.steps.layout import Layouts
from auditbox.tasks import Progress

Made = TypeVar("Made", bound=Source)
Writer = Callable[[Mapping[str, RawTable], Mapping[str, Selection]], Made]
"""Makes a release of the given tables, in the form in which the user will get it."""

_ROOM = 2.5
"""Another holdout moves an estimate by up to 1.4 standard errors, and its own interval reaches 2 further. So to pass
there 49 times in 50, a measure must be 5 standard errors under its limit: 2.5 times as far as passing asks."""
_NEARLY = 10
"""Likewise a count must not be beyond chance even with a p-value so many times smaller."""


@dataclass(frozen=True, eq=False)
class Loaded:
    """The files, read once."""

    files: Mapping[Part, Mapping[str, File]]
    earlier: Sequence[Mapping[str, File]]
    plan: Plan
    scratch: Path | None
    study: Study
    rehearsed: Rehearsed | None = None

    @staticmethod
    def read(
        sources: Mapping[Part, Source], also_released: Sequence[Source], plan: Plan, scratch: Path | None = None
    ) -> "Loaded":
        files = {part: read_source(source, part, plan, scratch) for part, source in sources.items()}
        earlier = [read_source(source, "release", plan, scratch) for source in also_released]
        return Loaded(files, earlier, plan, scratch, study_of(files, plan, earlier=earlier, sketched=True))

    @staticmethod
    def of_rounds(rehearsed: Rehearsed, scratch: Path | None = None) -> "Loaded":
        return Loaded(rehearsed.files, rehearsed.earlier, rehearsed.plan, scratch, rehearsed.real, rehearsed)

    @property
    def faults(self) -> frozenset[Place]:
        return frozenset(each.place for each in self.study.intake.outside if each.blocks)

    def written(self, write: "Writer[Made]", changed: Mapping[str, Selection]) -> Made:
        """With every other table as it is, and nothing that is at fault outside the cells."""
        tables = {name: replace(file.table, withheld=self.faults) for name, file in self.files["release"].items()}
        return write(tables, with_the_rest(self.files["release"], changed))

    def layouts(self, only: frozenset[str] | None) -> Layouts:
        return layouts_of(self.files, self.study, self.plan, only)


@dataclass(frozen=True, eq=False)
class AuditedDraft(Generic[Made]):
    draft: Draft
    made: Made
    fingerprint: str
    assessment: Assessment
    has_room: bool
    """It would pass against another holdout too, nearly always."""


@dataclass(frozen=True, eq=False)
class Auditor:
    loaded: Loaded
    policy: Policy
    circumstances: Circumstances
    seed: int
    real_sides: RealSides = field(default_factory=dict)

    def original(self, progress: Progress) -> Assessment:
        earlier = self.circumstances.repair
        measured, _ = self._measured(self.loaded.files["release"], earlier.recipe if earlier else None, progress)
        if (
            earlier
            and earlier.recipe
            and self._judged(measured).verdict == "within_limits"
            and not self.loaded.rehearsed
        ):
            measured = self._shadows.added_to(measured, earlier.recipe, self.loaded.files["release"])
        return self._judged(measured.model_copy(update={"lean": strongest_lean(self._judged(measured))}))

    def audited(self, draft: Draft, made: Made, original: Assessment, progress: Progress) -> AuditedDraft[Made]:
        """What was made is read back, so the audit is of the very cells that the user gets."""
        release = read_source(made, "release", self.loaded.plan, self.loaded.scratch)
        if self.loaded.faults:
            draft = replace(draft, steps={Step(kind="cells_alone"): ()} | draft.steps)
        # The judge reads of a repair only its lean and how far it went.
        repair = repair_of(draft, original, original, tried=0)
        formal = replace(self, circumstances=self.circumstances.model_copy(update={"repair": repair}))
        measured, study = self._measured(release, repair.recipe, progress)
        # The shadow attack costs several repairs, and cannot rescue a draft that has failed.
        if repair.recipe and formal._judged(measured).verdict == "within_limits" and not self.loaded.rehearsed:
            progress("Shadow models", 1.0)
            measured = self._shadows.added_to(measured, repair.recipe, release)
        room = formal._judged(_at_its_worst(measured)).verdict == "within_limits"
        return AuditedDraft(draft, made, study.fingerprints["release"], formal._judged(measured), room)

    @cached_property
    def _shadows(self) -> Shadows:
        return Shadows(self.loaded.files, self.loaded.study, self.loaded.plan, self.seed)

    @cached_property
    def _rounds(self) -> Reruns:
        assert self.loaded.rehearsed
        return of_rounds(self.loaded.rehearsed)

    def _measured(self, release: Tables, recipe: Recipe | None, progress: Progress) -> tuple[Measurements, Study]:
        """Of the descriptive measures, only the match rates of partially synthetic data can bear on a verdict."""
        loaded, plan = self.loaded, self.loaded.plan
        is_original = release is loaded.files["release"]
        if rehearsed := loaded.rehearsed:
            if recipe or not is_original:
                rehearsed = rehearsed.with_releases(
                    release, self._rounds.of(recipe, self.seed) if recipe else rehearsed.releases
                )
            return measuring.measure(rehearsed, plan, seed=self.seed, progress=progress), rehearsed.real
        study = (
            loaded.study
            if is_original
            else study_of({**loaded.files, "release": release}, plan, earlier=loaded.earlier)
        )
        only = None if plan.generator.synthesis == "partial" else set(engine.parts()) - {"distances"}
        outcome = engine.measure(study, plan, seed=self.seed, progress=progress, only=only, real_sides=self.real_sides)
        free_ended_audits()
        return outcome.measurements, study

    def _judged(self, measured: Measurements) -> Assessment:
        return judge(measured, self.loaded.plan.declaration(), self.circumstances, self.policy)


def repair_of(draft: Draft, before: Assessment, after: Assessment, tried: int) -> Repair:
    earlier = before.circumstances.repair
    return Repair(
        steps=tuple(draft.steps),
        every_column_redrawn=draft.every_column_redrawn,
        before=_figures(before),
        after=_figures(after),
        recipes_tried=tried,
        recipe=draft.recipe or (earlier.recipe if earlier else None),
        lean=earlier.lean if earlier else before.measurements.lean,
    )


def usefulness_of(assessment: Assessment) -> Usefulness:
    assert assessment.usefulness, "with a training file it is always measured"
    return assessment.usefulness


def _figures(assessment: Assessment) -> Figures:
    found, risk = usefulness_of(assessment), assessment.findings.membership.risk
    return Figures(
        verdict=assessment.verdict,
        advantage=risk.estimate if risk else None,
        accuracy=found.accuracy,
        real_sample_accuracy=found.real_sample_accuracy,
        effects_kept=found.effects.share if found.effects else None,
    )


def _at_its_worst(measured: Measurements) -> Measurements:
    """As another holdout might have it. Only averages over everyone are moved: the others' intervals are lopsided."""
    measures = []
    for each in measured.measures:
        value = each.value
        if each.quantity == "advantage":
            value = value.model_copy(update={"high": value.estimate + _ROOM * (value.high - value.estimate)})
        measures.append(
            each.model_copy(update={"value": value, "corrected_low": max(each.corrected_low, each.value.low)})
        )
    counts = (each.model_copy(update={"p_value": each.p_value / _NEARLY}) for each in measured.counts)
    return measured.model_copy(update={"measures": tuple(measures), "counts": tuple(counts)})
