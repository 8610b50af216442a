"""From a column's cells to variables, and from drawn values back to cells."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from auditbox.data.cells import Cells
from auditbox.data.formats.interface import Replacement, Value
from auditbox.data.formats.raw import RawColumn
from auditbox.data.model import MISSING, Flags, Floats, Rows
from auditbox.repairing.steps.forms import Form
from auditbox.repairing.steps.variables import Variable
from auditbox.stats.expressions import Values

Kind = Literal["values", "identifier", "free-text", "key"]

REMOVED = "(removed)"


@dataclass(frozen=True, eq=False)
class Column:
    """One of the release's, typed without a look at the real files."""

    name: str
    """As the evidence prints it."""
    place: int
    raw: RawColumn
    typed: Cells
    kind: Kind
    protected: bool
    numbers: Floats
    """Each row's quantity, between which new ones may be made. NaN in a row that holds none."""
    labels: Floats
    """What the other rows hold, as codes of `typed`. NaN is the usual way of holding nothing, and the other ways are
    negative."""
    form: Form | None = None
    """How a new number is written."""
    form_unknown: bool = False
    """It holds numbers or dates, but none could be written as they are, so they count as labels."""
    public: bool = False
    """Its labels are keys of a lookup table, which lists them all anyway."""

    @property
    def filled(self) -> Flags:
        return np.asarray(self.typed.codes != MISSING)

    def variables(self) -> list[Variable]:
        """Its numbers, its labels, or both where codes stand among numbers. Of an identifier, only who has one."""
        if self.kind != "values":
            return [Variable(np.where(self.filled, 0.0, np.nan), name=self.name)]
        numbers = Variable(self.numbers, numeric=True, dated=bool(self.form and self.form.dated), name=self.name)
        labels = Variable(self.labels, public=self.public, name=self.name)
        return [each for each in (numbers, labels) if len(each.tally[0])] or [labels]

    def values(self, drawn: Floats) -> Values:
        """What the plan's formulas and rules see, from the values of its `variables`."""
        labelled = np.isfinite(self.labels).any()
        codes = np.maximum(np.nan_to_num(drawn[-1]), 0).astype(np.int32) * labelled
        if not len(self.typed.numbers):
            return Values(np.where(codes == MISSING, np.nan, codes - 1.0), self.typed.words)
        numbers = replace(self.typed, codes=codes).each_row()
        if self.form is None:
            return Values(numbers)
        known, own = ~np.isnan(drawn[0]), drawn[0].copy()
        if self.form.in_digits:
            distinct, places = np.unique(own[known], return_inverse=True)
            own[known] = np.array(list(map(self.form.spell, distinct.tolist())), float)[places]
        return Values(np.where(known, own, numbers))

    def cells(self, drawn: Floats, least: int) -> Replacement:
        """From the values drawn for its `variables`. Only a common number is copied from the release's own cells:
        were a rare one, its spelling could tell that the release held it."""
        take = np.full(drawn.shape[1], -1)
        if np.isfinite(self.labels).any():
            labelled = ~np.isnan(drawn[-1])
            take[labelled] = self._rows_with(self.labels, drawn[-1, labelled])
        if self.form is None:
            return self.replacement(take, [])
        distinct, counts = np.unique(self.numbers, return_counts=True)
        common = np.isin(drawn[0], distinct[counts >= least])
        fresh = ~common & ~np.isnan(drawn[0])
        values, places = np.unique(drawn[0, fresh], return_inverse=True)
        take[common], take[fresh] = self._rows_with(self.numbers, drawn[0, common]), len(self.numbers) + places
        return self.replacement(take, list(map(self.form.spell, values.tolist())))

    def numbered(self, numbers: Rows) -> Replacement:
        """Fresh identifiers from a counter, in the column's type, or a mark in place of text. -1 is missing."""
        words, count = self.raw.cells.words, int(numbers.max(initial=0)) + 1
        values: list[Value]
        if self.kind == "free-text":
            numbers, values = np.minimum(numbers, 0), [REMOVED]
        elif len(self.raw.cells.numbers) >= len(words) or all(map(str.isdigit, words)):
            values = [(str if len(words) > len(self.raw.cells.numbers) else float)(n + 1) for n in range(count)]
        else:
            domain = "@example.org" * ("@" in words[len(words) // 2])
            values = [f"synthetic-{n + 1}{domain}" for n in range(count)]
        return self.replacement(np.where(numbers < 0, -1, len(self.numbers) + numbers), values)

    def replacement(self, take: Rows, values: list[Value]) -> Replacement:
        """-1 takes a cell that holds nothing in the column's usual way."""
        blank = np.flatnonzero(~self.filled & np.isnan(self.labels))
        if len(blank) or (take >= 0).all():
            return Replacement(np.where(take < 0, blank[:1].sum(), take), values)
        return Replacement(np.where(take < 0, len(self.numbers) + len(values), take), [*values, None])

    def _rows_with(self, held: Floats, wanted: Floats) -> Rows:
        """For each wanted value, a row that holds it in its commonest spelling."""
        cells, (values, places) = self.raw.cells, np.unique(wanted, return_inverse=True)
        first = np.full(len(cells.counts), len(held))
        np.minimum.at(first, cells.codes, np.arange(len(held)))
        first = first[first < len(held)]
        order = first[np.lexsort((first, -cells.counts[cells.codes[first]], held[first]))]
        return np.asarray(order[np.searchsorted(held[order], values)][places])
