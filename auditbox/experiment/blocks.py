"""Views of a few columns: the blocks that the search finds, and the declared quasi-identifiers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from auditbox.experiment.search import blocks, columns, grid
from auditbox.experiment.search.columns import Candidate
from auditbox.experiment.setup import Experiment, narrowed
from auditbox.experiment.view import shared

SETTINGS = {
    "search_beam": blocks.BEAM,
    "search_block_columns": blocks.MOST_COLUMNS,
    "search_paired_rows": blocks.PAIRED_ROWS,
    "search_cells": grid.MOST_CELLS,
    "search_date_columns": columns.MOST_DATES,
}


@shared
def found_blocks(experiment: Experiment) -> list[Experiment]:
    """The search sets members against the holdout, so without one it finds nothing."""
    if not experiment.has_holdout or experiment.planted or experiment.is_narrow:
        return []
    found = blocks.find_blocks(experiment, columns.candidates(experiment.table))
    return [_view_of(experiment, block, "block") for block in found]


def declared_block(experiment: Experiment) -> list[Experiment]:
    known = [each for each in columns.columns_of(experiment.table) if each.column.quasi_identifier]
    return [_view_of(experiment, known, "quasi_identifiers")] if 0 < len(known) < len(experiment.table.columns) else []


def _view_of(
    experiment: Experiment, block: Sequence[Candidate], kind: Literal["block", "quasi_identifiers"]
) -> Experiment:
    # The roles choose what the whole row's attacks know and guess. Here the block does.
    plain = [replace(each, column=replace(each.column, sensitive=False, quasi_identifier=False)) for each in block]
    sources = {each.column.name: each.sources for each in block}
    names = tuple(dict.fromkeys(name for some in sources.values() for name in some))
    name = experiment.name.model_copy(update={"kind": kind, "columns": names})
    return replace(narrowed(experiment, columns.table_of(plain, experiment.table), name), sources=sources)
