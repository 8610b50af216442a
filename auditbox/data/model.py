"""The tables as every later stage sees them: aligned columns of integer codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from auditbox.evidence.intake import Intake

Codes = NDArray[np.int32]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]
Kind = Literal["number", "date", "boolean", "category"]

MISSING = 0
"""The code of a missing value in every column."""


@dataclass(frozen=True, eq=False)
class Column:
    """One column's dictionary, shared by all files. Codes 1 to `size - 1` are its values in sorted order."""

    name: str
    """The name that the evidence prints: the plan's alias, or the training file's header."""
    size: int
    values: Floats | None = None
    """For numbers and dates (in days), the finite value of each code, with NaN for `MISSING`. None for categories."""
    sensitive: bool = False
    """Declared a secret."""
    quasi_identifier: bool = False
    """Declared as known to an attacker."""
    radius: float | None = None
    """The plan's matching radius."""
    steps: Floats | None = None
    """Where the plan gives an `order`, each code's position in it, with NaN for `MISSING` and unlisted values."""
    labels: Sequence[str] = ()
    """For categories, the folded text of each code, with "" for `MISSING`."""
    dated: bool = False
    """The `values` are days since 1970."""
    mapped_back: bool = False
    """The release wrote it in other units or from another origin; its codes are those of the values mapped back."""
    place: int = 0
    """Its place in the training file. Only the search reads it, to put a series or a pair of coordinates in order."""


@dataclass(frozen=True, eq=False)
class Table:
    """One file's rows, in the file's order."""

    codes: Codes
    """Shape (columns, rows), C-contiguous."""
    person: Codes
    """Whose each row is. Numbers are shared by the training file and the holdout, so one in both is an overlap.
    The release counts its own people from 0. In a file with no person column each row has a number of its own."""
    parents: Rows | None = None
    """Each row's place in the table that `Aligned.parent` names, or -1."""
    keys: Codes | None = None
    """Each row's person key, in one sorted dictionary for the real files and the release; -1 if it is blank."""

    related: Codes | None = None
    """Shape (relations, rows): the person whom each of `Aligned.relations` leads to, or -1 if that file lacks them."""

    @property
    def rows(self) -> int:
        return len(self.person)


@dataclass(frozen=True, eq=False)
class CodedColumn:
    """A column with its rows in each file, apart from the attacked ones."""

    column: Column
    train: Codes
    release: Codes
    holdout: Codes | None = None


@dataclass(frozen=True, eq=False)
class Ranges:
    """A number that the release gives as ranges that overlap. NaN is missing."""

    real: tuple[Floats, ...]
    """The values of the training file and of the holdout, as they were."""
    low: Floats
    high: Floats
    """The ends of each released row's range."""


@dataclass(frozen=True, eq=False)
class Identifier:
    """A column of identifiers or text. A file that lacks it has `MISSING` throughout."""

    column: Column
    free_text: bool
    train: Codes
    release: Codes
    holdout: Codes | None
    in_passing: bool = False
    """Another kind of column, searched because it may hold or complete an identifier."""
    hashes: int = 0
    """How many of the release's values are hashes of no real value. Those of real values have the real value's code."""


@dataclass(frozen=True, eq=False)
class Aligned:
    """The columns to attack, in an order that depends on their contents alone, never on names or file order."""

    columns: tuple[Column, ...]
    train: Table
    release: Table
    holdout: Table | None = None
    identifiers: tuple[Identifier, ...] = ()
    name: str | None = None
    """As the evidence prints it, when it is one of several linked tables."""
    source: str = ""
    """What the training data calls it."""
    releases: tuple[int, ...] = ()
    """How many rows of `release` are the release's own, and then how many are of each earlier one that was joined."""
    time: str | None = None
    """The name of the column that orders a person's rows."""
    parent: str | None = None
    """The name of the table that its rows hang from."""
    relations: tuple[str, ...] = ()
    """The released columns that lead from a row to another person, as a payee's does."""
    originals: Mapping[int, CodedColumn] = field(default_factory=dict)
    """The columns whose real values were rounded, banded or recoded to meet the release's, with those values as they
    were. The release is given in the real units, and in the real labels where one of its own stands for just one."""
    excluded: tuple[CodedColumn, ...] = ()
    """Released columns that are only tripwires: those that the plan excludes, reconciled as far as they go;
    made-up ones that hold some real values too; and the finest reading of ranges that had to be widened."""
    ranges: tuple[Ranges, ...] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    """From the header of each released column that was paired by its contents, to the real column's name."""

    def original(self, c: int) -> CodedColumn:
        """Column `c` with the real values as they were before any was changed to meet the release's."""
        holdout = self.holdout.codes[c] if self.holdout else None
        return self.originals.get(c) or CodedColumn(
            self.columns[c], self.train.codes[c], self.release.codes[c], holdout
        )

    def with_excluded(self) -> "Aligned":
        """With the excluded columns after the attacked ones."""

        def widened(table: Table, part: str) -> Table:
            return replace(table, codes=np.vstack([table.codes, *(getattr(each, part) for each in self.excluded)]))

        return replace(
            self,
            columns=(*self.columns, *(each.column for each in self.excluded)),
            train=widened(self.train, "train"),
            release=widened(self.release, "release"),
            holdout=self.holdout and widened(self.holdout, "holdout"),
            excluded=(),
        )

    def without_holdout(self) -> "Aligned":
        return replace(
            self,
            holdout=None,
            ranges=tuple(replace(each, real=each.real[:1]) for each in self.ranges),
            identifiers=tuple(replace(each, holdout=None) for each in self.identifiers),
            originals={c: replace(each, holdout=None) for c, each in self.originals.items()},
            excluded=tuple(replace(each, holdout=None) for each in self.excluded),
        )


@dataclass(frozen=True, eq=False)
class Study:
    """Everything that was handed in. Attackers' views are made from it."""

    tables: tuple[Aligned, ...]
    """Empty with the release alone. A person has the same number in every table."""
    intake: "Intake"
    fingerprints: dict[str, str]
    """By "train", "holdout", "release", "also_released_1" and so on: a SHA-256 of the content, however it was saved."""
    with_earlier_releases: tuple[Aligned, ...] = ()
    """The same tables, with the release joined by those that the recipient already has."""
    sketches: tuple[str, ...] = ()
    """For each training table, what lets a later run tell that it holds much the same people. If asked for."""
    bare: tuple[Aligned, ...] = ()
    """Tables of people's rows with only keys and identifiers. They are attacked only on the view of whole people."""

    def without_holdout(self) -> "Study":
        every = self.tables, self.with_earlier_releases, self.bare
        tables, joined, bare = (tuple(map(Aligned.without_holdout, some)) for some in every)
        return replace(self, tables=tables, with_earlier_releases=joined, bare=bare)
