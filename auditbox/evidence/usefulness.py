"""How much of the real data a release keeps. None of it can make a release pass.

An accuracy is one less the total variation distance between the training file's table of counts and the release's.
"""

from typing import Literal

from auditbox.evidence.base import Figure, Model, Reason


class Accuracy(Model):
    release: Figure
    real_sample: Figure
    """What other real people, as many as the release has, would score."""


class ColumnAccuracy(Accuracy):
    """Over the column's own table and its pairs."""

    column: str


class LinkAccuracy(Accuracy):
    """Of what only several rows of one person show."""

    table: str | None = None
    measure: Literal["rows_per_person", "gaps", "span", "across_tables"]
    """How many rows each person has; the time from one to the next, and from first to last; or the table's columns
    paired with those of the tables that have one row a person."""


class TargetModel(Model):
    """One model trained on the release and one on the training file, both tested on the holdout."""

    column: str
    metric: Literal["auc", "r2"]
    release: Figure
    real: Figure


class Usefulness(Model):
    accuracy: Figure
    """The mean of the one-way and the two-way accuracy."""
    real_sample_accuracy: Figure
    shuffled_accuracy: Figure
    """What a real sample would score with each column shuffled by itself."""
    one_way: Accuracy
    two_way: Accuracy | None = None
    """None with one column."""
    worst_columns: tuple[ColumnAccuracy, ...] = ()
    """Those furthest below a real sample, the worst first."""
    s_pmse: Figure
    """The standardised propensity mean squared error, averaged over the two-way tables. A generator that draws
    from the training file's own distribution scores 1."""
    real_sample_s_pmse: Figure | None = None
    dependence_kept: Figure | None = None
    """How much of the dependence between columns is left: 1 in a real sample and 0 in shuffled columns. None when the
    real columns show none."""
    little_better_than_shuffled: bool = False
    linked: tuple[LinkAccuracy, ...] = ()
    models: tuple[TargetModel, ...] = ()
    unmeasured: tuple[Reason, ...] = ()
    """Each target that has no model, and the real columns that the release lacks."""
