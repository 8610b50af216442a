"""New rows from a coarse model of the release's rows.

Each column in turn is drawn given the columns before it. A new row starts from no old one, so all that it can owe to a
person is their small share in each of the model's figures.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from auditbox.data.model import Flags, Floats, Rows
from auditbox.evidence.repair import Recipe
from auditbox.repairing.steps import coarsen
from auditbox.repairing.steps.checks import Check
from auditbox.repairing.steps.conditional import Conditional, Detail
from auditbox.repairing.steps.dependence import dependence, drawing_order
from auditbox.repairing.steps.formulas import Formula
from auditbox.repairing.steps.relations import Lookup, Relations
from auditbox.repairing.steps.variables import Features
from auditbox.threads import in_threads

_RETRIES = (0, 0, 0, 0, 0, -0.5, 0.5, -0.8, 0.8, -0.97, 0.97, -1, 1)
"""Of one value that fails a check. The later ones lean to an end of its scale, where a bound is most easily met."""
_RESTARTS = 3
"""Rows that still fail are drawn again whole, until so many rounds have mended under a tenth of them."""
_MOST_FEATURES = 150
"""Of one regression: those of the variables that tell most about its target."""
_NEVER = 1e6
"""Standard errors: no effect is so sure."""
_BATCH_CELLS = 20_000_000


class Structure:
    """What is learnt of one table whatever the recipe: its relations, and the order in which to draw."""

    def __init__(self, relations: Relations, checks: Sequence[Check], least: int) -> None:
        """The `checks` are made even where none of their variables is drawn."""
        self.variables, self.derived, self.least = relations.variables, relations.derived, least
        self.values = np.stack([variable.values for variable in self.variables])
        found = dependence(relations)
        self.information, self.order = found.information, drawing_order(relations, found.information)
        # A variable is drawn, checked and tried again together with those that are derived right after it.
        starts = [place for place, c in enumerate(self.order) if not place or c not in self.derived]
        self.blocks = [self.order[start:end] for start, end in pairwise([*starts, len(self.order)])]
        block_of = {c: place for place, block in enumerate(self.blocks) for c in block}
        self.checks: dict[int, list[Check]] = {place: [] for place in range(-1, len(self.blocks))}
        for check in (*checks, *relations.checks, *found.never, *self._ranges()):
            if (last := max(block_of.get(c, -1) for c in check.variables)) >= 0 or check in checks:
                self.checks[last].append(check)

    @cached_property
    def features(self) -> Features:
        return np.vstack([each.features(each.values) for each in self.variables])

    @cached_property
    def places(self) -> list[Rows]:
        """Where each variable's features are."""
        ends = np.cumsum([0, *(len(each.features(each.values[:1])) for each in self.variables)])
        return [np.arange(start, end) for start, end in pairwise(ends)]

    def predictors(self, c: int) -> Rows:
        later = set(self.order[self.order.index(c) :])
        telling = [other for other in np.argsort(-self.information[c], kind="stable").tolist() if other not in later]
        return np.concatenate([np.empty(0, np.intp), *(self.places[other] for other in telling)])[:_MOST_FEATURES]

    def coarse(self, c: int, recipe: Recipe) -> coarsen.Coarse:
        variable = self.variables[c]
        fixed = [rule for rule in self.derived.values() if isinstance(rule, Lookup) and rule.sources == (c,)]
        if variable.is_on_a_scale and all(rule.has_wide_bands for rule in fixed):
            return coarsen.on_a_grid(variable, self.least, max(self.least, recipe.size), recipe.steps)
        fixed.sort(key=lambda rule: len(np.unique(rule.results)))
        return coarsen.pooled(variable, self.least, [self.values[rule.target] for rule in fixed])

    def _ranges(self) -> list[Check]:
        made = [c for c in self.order if self.variables[c].dated or isinstance(self.derived.get(c), Formula)]
        return [Check((c,), self.variables[c].is_out_of_range) for c in made]


class Redraw:
    def __init__(self, structure: Structure, recipe: Recipe, parts: Sequence[Rows], rows_each: float) -> None:
        """Each of the `parts` of the release's rows has models of its own. A person has `rows_each` on average."""
        self.structure, self.failures = structure, Counter[Check]()
        self._detail = Detail(recipe.least_z, recipe.leaf and round(recipe.leaf * rows_each))
        drawn = [c for c in structure.order if not isinstance(structure.derived.get(c), Lookup)]
        self.coarse = {c: structure.coarse(c, recipe) for c in drawn}
        self._predictors, self._features = {c: structure.predictors(c) for c in drawn}, structure.features
        self._models = [dict(zip(drawn, in_threads(partial(self._fit, rows), drawn), strict=True)) for rows in parts]

    @property
    def parameters(self) -> int:
        """How many figures of the release the new rows depend on."""
        margins = sum(each.parameters for c, each in self.coarse.items() if c not in self.structure.derived)
        return int(margins + sum(model.parameters for models in self._models for model in models.values()))

    def _fit(self, rows: Rows, c: int) -> Conditional:
        """A formula's target is drawn too, for whether it is there, and for the rows that lack a source."""
        structure, detail = self.structure, self._detail
        target, rule = structure.variables[c], structure.derived.get(c)
        if rule:
            lacking = np.isnan(structure.values[list(rule.sources)][:, rows]).any(axis=0)
            if not (lacking | np.isnan(target.values[rows])).any():
                detail = replace(detail, least_z=_NEVER, leaf=None)
        return Conditional(target, self.coarse[c], rows, partial(_part, self._features, self._predictors[c]), detail)

    def rows(self, given: Floats, part: int, random: np.random.Generator) -> tuple[Floats, Flags]:
        """All variables, from those that are given. Also says which rows fail a check after every try."""
        values = np.full((len(self.structure.values), given.shape[1]), np.nan)
        values[: len(given)] = given
        hopeless = self._fails(-1, values, np.arange(given.shape[1]), count=True)
        broken, vain, batch = ~hopeless, 0, max(1, _BATCH_CELLS // (1 + len(self._features)))
        while broken.any() and vain < _RESTARTS:
            again = np.flatnonzero(broken)
            for rows in np.split(again, range(batch, len(again), batch)):
                some = values[:, rows]
                broken[rows] = self._fill(some, self._models[min(part, len(self._models) - 1)], random)
                values[:, rows] = some
            vain += 10 * broken.sum() > 9 * len(again)
        return values, broken | hopeless

    def _fill(self, values: Floats, models: dict[int, Conditional], random: np.random.Generator) -> Flags:
        structure, everyone = self.structure, np.arange(values.shape[1])
        features, broken = np.zeros((len(self._features), len(everyone)), np.float32), np.zeros(len(everyone), np.bool_)
        for c, variable in enumerate(structure.variables):
            if variable.given:
                features[structure.places[c]] = variable.features(values[c])
        for place, block in enumerate(structure.blocks):
            rows = np.flatnonzero(~broken)
            for tried, towards in enumerate((0, *_RETRIES)):
                if not len(rows):
                    break
                whole = slice(None) if len(rows) == len(everyone) else rows
                for c in block:
                    if c in models:
                        used = self._predictors[c]
                        x = features[used] if whole is not rows else _part(features, used, rows)
                        values[c, whole] = models[c].draw(x, random, towards)
                    if rule := structure.derived.get(c):
                        values[c, whole] = rule.apply(values[:, whole])
                    own = structure.places[c]
                    features[own[:1].sum() : own[:1].sum() + len(own), whole] = structure.variables[c].features(
                        values[c, whole]
                    )
                rows = rows[self._fails(place, values, rows, count=tried == len(_RETRIES))]
            broken[rows] = True
        return broken

    def _fails(self, block: int, values: Floats, rows: Rows, *, count: bool) -> Flags:
        broken = np.zeros(len(rows), np.bool_)
        for check in self.structure.checks[block]:
            broken |= (failed := check.is_broken(*(values[c, rows] for c in check.variables)))
            self.failures[check] += count * int(failed.sum())
        return broken


def _part(features: Features, used: Rows, rows: Rows) -> Features:
    """A feature at a time, which is several times quicker than one index for both."""
    return np.array([features[each].take(rows) for each in used], np.float32).reshape(len(used), len(rows))
