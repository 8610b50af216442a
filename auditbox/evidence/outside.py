"""What a release holds outside its cells, and what was found there."""

from typing import Literal

from auditbox.evidence.base import Model

Place = Literal[
    "names",
    "title_rows",
    "column_titles",
    "value_labels",
    "unused_labels",
    "hidden_values",
    "comments",
    "formulas",
    "properties",
    "definitions",
    "settings",
    "other_sheets",
    "other_tables",
    "other_files",
    "attachments",
    "leftovers",
    "unknown",
]
"""The kinds of place, across all formats. `docs/outside.md` says what each is in each format."""


class Outside(Model):
    """All that the release holds in one kind of place."""

    place: Place
    searched: bool
    """False if any of it is neither text that could be searched, nor known to be harmless."""
    lines: int = 0
    """How many lines, labels or other pieces of text were searched."""
    identifying: int = 0
    """Real identifiers and texts that are there, and not in the release's cells."""
    rows: int = 0
    """Lines that hold one real row's values together, among the `rows_tried` lines that could."""
    rows_tried: int = 0
    rare: int = 0
    """Other real values that one row alone has, if more are there than a list of codes or chance would explain."""

    @property
    def found(self) -> int:
        """The three counts may be of the same people, so the largest stands for all."""
        return max(self.identifying, self.rows, self.rare)

    @property
    def blocks(self) -> bool:
        return bool(self.found or not self.searched)
