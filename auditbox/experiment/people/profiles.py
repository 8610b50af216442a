"""One row for each person, so that people can be measured just as rows are."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditbox.data.model import MISSING, Aligned, Codes, Column, Floats, Rows, Table
from auditbox.evidence.measurements import ViewName
from auditbox.evidence.plan import Plan
from auditbox.experiment.people.histories import History, mixed
from auditbox.experiment.setup import Experiment, set_up
from auditbox.kernels.tally import Keys


@dataclass(frozen=True, eq=False)
class Profiles:
    """Side by side for every table: one of the person's rows drawn at random, their number, and the time they span."""

    experiment: Experiment
    starts: tuple[int, ...]
    """Where each table's columns begin."""
    counts: Mapping[int, int]
    timing: Mapping[int, int]
    """For each table that has them, the column of the number of rows, and the column that stands for its times."""
    drawn: tuple[Rows, ...]
    """For each table, which of each real person's rows was drawn, counted from their first."""

    def columns(self, table: int, own: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.starts[table] + c for c in own)


def profiles_of(
    histories: Sequence[History], whole: Keys, numbers: Codes, members: int, released: Rows, seed: int, plan: Plan
) -> Profiles:
    """People are counted through members, holdout and release. `whole` is a key of all that each one's rows hold."""
    columns: list[Column] = []
    codes: list[Codes] = []
    starts, counts, timing, drawn = [], {}, {}, []

    def add(name: str, values: Floats) -> int:
        distinct, places = np.unique(values[~np.isnan(values)], return_inverse=True)
        codes.append(np.zeros(len(values), np.int32))
        codes[-1][~np.isnan(values)] = places + 1
        columns.append(Column(name, len(distinct) + 1, np.r_[np.nan, distinct]))
        return len(columns) - 1

    for t, history in enumerate(histories):
        prefix = f"{history.table.name}." if history.table.name else ""
        rows = np.bincount(history.owner, minlength=len(whole))
        first = np.minimum(np.cumsum(rows) - rows, len(history.owner) - 1)
        drawn.append((mixed(whole, t) % np.maximum(rows, 1).astype(np.uint64)).astype(np.intp))
        starts.append(len(columns))
        columns += history.table.columns
        codes += list(np.where(rows > 0, history.codes[:, first + drawn[-1]], MISSING).astype(np.int32))
        if history.has_runs or not history.table.columns:
            counts[t] = add(f"{prefix}(number of rows)", rows.astype(float))
        if history.time is not None:
            span = history.time[first + np.maximum(rows, 1) - 1] - history.time[first]
            timing[t] = add(f"{prefix}(timing)", np.where(rows > 0, np.round(span, 5), np.nan))
    every = np.array(codes)
    table = Aligned(
        tuple(columns),
        train=Table(every[:, :members].copy(), numbers[:members]),
        release=Table(every.take(released, axis=1), np.arange(len(released), dtype=np.int32)),
        holdout=Table(every[:, members : len(numbers)].copy(), numbers[members:]) if len(numbers) > members else None,
    )
    experiment = replace(set_up(table, seed, _across_tables(plan, histories)), name=ViewName(kind="people"))
    return Profiles(experiment, tuple(starts), counts, timing, tuple(own[experiment.file_rows] for own in drawn))


def _across_tables(plan: Plan, histories: Sequence[History]) -> Plan:
    """A single table's own rows take the plan's linkage."""
    linked = plan.linkage and histories[0].table.name
    linkage = tuple(tuple(map(plan.shown_linked, side)) for side in plan.linkage or ()) if linked else None
    return plan.model_copy(update={"linkage": linkage, "columns": {}})
