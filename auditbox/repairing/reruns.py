"""A recipe is public, so an attacker can run it too. Audits of a repaired release therefore run it again.

In a rehearsal it is applied to each round's release. With a holdout it is run on halves of the real people, to teach
the shadow attack how a release follows its members. What it makes there is only attacked, and never written.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property, lru_cache

import numpy as np
import pandas as pd

from auditbox.data.cells import stacked
from auditbox.data.formats.interface import Replacement, Selection
from auditbox.data.formats.raw import RawColumn, cells_of_values
from auditbox.data.formats.reading import Part
from auditbox.data.formats.writing import selected
from auditbox.data.linked.linking import link
from auditbox.data.linked.model import LinkedTable
from auditbox.data.linked.sources import read_source
from auditbox.data.model import Flags, Study
from auditbox.data.split.everyone import Everyone, everyone_in
from auditbox.data.split.sides import halves
from auditbox.data.values.spelling import File
from auditbox.describe.usefulness.analyses import names_of
from auditbox.evidence.expressions import parse_rule
from auditbox.evidence.measurements import Measurements
from auditbox.evidence.plan import Plan
from auditbox.evidence.repair import Recipe
from auditbox.experiment.view import random_for
from auditbox.kernels.runtime import one_blas_thread
from auditbox.rehearsal import shadows
from auditbox.rehearsal.rounds import Rehearsed, Tables
from auditbox.repairing.release import levels_of
from auditbox.repairing.steps.analyses import Declared
from auditbox.repairing.steps.date_forms import days_of
from auditbox.repairing.steps.drawing import Model
from auditbox.repairing.steps.layout import Layouts, lay_out
from auditbox.repairing.steps.recipes import LEAST_PEOPLE
from auditbox.threads import in_threads


def layouts_of(files: Mapping[Part, Tables], study: Study, plan: Plan, only: frozenset[str] | None) -> Layouts:
    """Of the release among the `files`, which need not be the study's. `only` names the columns to redraw."""
    # A release that is larger than the training file repeats each member's values more often.
    times = max(1, min(table.release.rows / table.train.rows for table in study.tables))
    declared = Declared(plan.analyses, tuple(map(parse_rule, plan.rules)), names_of(study, plan))
    anew = only is None and not any(each.protect for each in plan.columns.values())
    return lay_out(levels_of(files, study, plan, anew=anew), only, round(LEAST_PEOPLE * times**0.75), declared)


def with_the_rest(release: Tables, changed: Mapping[str, Selection]) -> dict[str, Selection]:
    return {name: changed.get(name) or Selection(np.arange(file.table.rows)) for name, file in release.items()}


class Reruns:
    """Of any recipe on some releases. What does not depend on the recipe is learnt once."""

    def __init__(self, trains: Sequence[Tables], releases: Sequence[Tables], study: Study, plan: Plan) -> None:
        self._releases = releases

        @cache
        def layouts(number: int, only: frozenset[str] | None) -> Layouts:
            return layouts_of({"train": trains[number], "release": releases[number]}, study, plan, only)

        self._layouts = layouts
        self.of = lru_cache(maxsize=1)(self._made)  # several drafts in a row may be of one recipe

    def _made(self, recipe: Recipe, seed: int, *, balanced: bool = True) -> list[Tables]:
        def rerun(number: int) -> Tables:
            model = Model(self._layouts(number, frozenset() if recipe.identifiers_alone else None), recipe)
            draft, release = model.draft(random_for(seed, f"rerun {number}"), balanced=balanced), self._releases[number]
            return _as_files(release, with_the_rest(release, draft.tables))

        with one_blas_thread():
            return in_threads(rerun, range(len(self._releases)), even=True)


def of_rounds(rehearsed: Rehearsed) -> Reruns:
    return Reruns(rehearsed.trains, rehearsed.releases, rehearsed.real, rehearsed.plan)


@dataclass(frozen=True, eq=False)
class Shadows:
    """The training file and the holdout together, and halves of their people."""

    files: Mapping[Part, Tables]
    study: Study
    plan: Plan
    seed: int

    def added_to(self, measured: Measurements, recipe: Recipe, release: Tables) -> Measurements:
        """The reruns are not balanced: the noise that this leaves stands for the first generator's."""
        if measured.regime != "residual" or recipe.identifiers_alone:
            return measured
        (everyone, member), releases = self._everyone, self._reruns.of(recipe, self.seed, balanced=False)
        found = shadows.attack(everyone, self._halves, releases, self.plan, seed=self.seed, target=(member, release))
        # Only the repair was run again, so this is no test of an attacker who has the generator.
        return found.added_to(measured).model_copy(update={"shadow_models": None})

    @cached_property
    def _everyone(self) -> tuple[Everyone, Flags]:
        """And which of them are members."""
        frames = _together({part: self.files[part] for part in ("train", "holdout")}, self.plan)
        source = frames if len(frames) > 1 else next(iter(frames.values()))
        everyone = everyone_in(read_source(source, "real", self.plan, None), self.plan, ask=False)
        member = np.zeros(everyone.people, np.bool_)
        for name, file in zip(everyone.files, self.files["train"].values(), strict=True):
            if name in everyone.whose:
                member[everyone.whose[name][: file.table.rows]] = True
        return everyone, member

    @cached_property
    def _halves(self) -> list[Flags]:
        return halves(self._everyone[0], shadows.FEWEST_ROUNDS, self.seed)

    @cached_property
    def _reruns(self) -> Reruns:
        """No column is protected in them, since it would be copied from the real rows."""
        everyone = self._everyone[0]
        columns = {name: each.model_copy(update={"protect": False}) for name, each in self.plan.columns.items()}
        plan = self.plan.model_copy(update={"columns": columns, "analyses": ()})
        own = [_as_files(everyone.files, everyone.rows_of(each)) for each in self._halves]
        return Reruns(own, own, self.study, plan)


def _together(files: Mapping[Part, Tables], plan: Plan) -> dict[str, pd.DataFrame]:
    """The training file's rows and then the holdout's. Each may number its rows from 1, so those keys are made anew."""

    def is_numbered(table: LinkedTable) -> bool:
        return table.kind == "people" and len(table.key) == 1 and table.key != table.person and len(table.files) > 1

    frames = {name: _whole(files["train"], name) for name in files["train"]}
    for table in link(files, plan, check=False):
        if table.kind == "lookup" or "holdout" not in table.files or "train" not in table.names:
            continue
        headers = {
            header: [each.raw.header for each in field.readings.values()] for header, field in table.fields.items()
        }
        other = _whole(files["holdout"], table.names["holdout"]).rename(
            columns={own[-1]: own[0] for own in headers.values()}
        )
        frames[table.names["train"]] = both = pd.concat([frames[table.names["train"]], other], ignore_index=True)
        if is_numbered(table):
            both[headers[table.key[0]][0]] = np.arange(len(both))
        for each in (each for each in table.links if is_numbered(each.parent)):
            header, theirs = headers[each.columns[0]][0], each.rows["holdout"]
            rows = np.r_[each.rows.get("train", theirs[:0]), np.where(theirs < 0, -1, theirs + each.parent.rows)]
            both[header] = both[header].astype(object).where(rows < 0, rows)
    return frames


def _whole(tables: Tables, name: str) -> pd.DataFrame:
    frame = selected(tables[name].table, Selection(np.arange(tables[name].table.rows)))
    return frame.reset_index(drop=not any(frame.index.names))


def _as_files(tables: Tables, chosen: Mapping[str, Selection]) -> Tables:
    """What reading them back would give, had they been written."""

    def column(raw: RawColumn, wanted: Replacement) -> RawColumn:
        new = [days_of(each) if isinstance(each, datetime) else each for each in wanted.values]
        pool = (
            stacked([raw.cells, cells_of_values(new, np.arange(1, len(new) + 1, dtype=np.int32))]) if new else raw.cells
        )
        cells = replace(pool, codes=pool.codes[wanted.take]).rows(np.ones(len(wanted.take), np.bool_))
        return replace(
            raw, cells=cells, value_labels={} if (wanted.take >= len(raw.cells.codes)).all() else raw.value_labels
        )

    files = {}
    for name, file in tables.items():
        part = replace(chosen[name], rows=np.arange(file.table.rows)[chosen[name].rows])
        columns = tuple(column(raw, part.column(place)) for place, raw in enumerate(file.table.columns))
        files[name] = File(replace(file.table, columns=columns, source=None, folder=None, kept=None, extras=()))
    return files
