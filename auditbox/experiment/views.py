"""All the views of a study."""

from dataclasses import dataclass, replace

from auditbox.data.model import Aligned, Study
from auditbox.evidence.measurements import ViewName
from auditbox.evidence.plan import Plan
from auditbox.experiment import blocks, setup, subgroups
from auditbox.experiment.analysis import Subject
from auditbox.experiment.people.setup import PeopleExperiment, people_of
from auditbox.experiment.people.view import SETTINGS as PEOPLE_SETTINGS
from auditbox.experiment.real_side import RealSide
from auditbox.experiment.setup import Experiment, set_up

SETTINGS = {**setup.SETTINGS, **subgroups.SETTINGS, **blocks.SETTINGS, **PEOPLE_SETTINGS}

RealSides = dict[ViewName, RealSide]
"""Audits of the same people that are given one dict, empty at first, compute the real side once."""


@dataclass(frozen=True, eq=False)
class Views:
    study: Study
    rows: tuple[Experiment, ...]
    """Of each table; and again, where there are any, with the releases that the recipient has."""
    people: tuple[PeopleExperiment, ...]
    """Likewise, unless the rows are the people already."""
    narrow: tuple[Experiment, ...] = ()

    @property
    def every(self) -> tuple[Subject, ...]:
        """People come last, because their attacks draw on those of the rows."""
        return (*self.rows, *self.narrow, *self.people)

    @property
    def own_rows(self) -> tuple[Experiment, ...]:
        """Those of the release alone."""
        return self.rows[: len(self.study.tables)]

    @property
    def everyone(self) -> Experiment:
        """A view that has each real person. One of several tables need not."""
        return self.people[0].profiles if self.people else self.rows[0]

    def with_blocks(self) -> "Views":
        found = (block for each in self.rows for block in (*blocks.found_blocks(each), *blocks.declared_block(each)))
        return replace(self, narrow=tuple(found))


def views_of(study: Study, plan: Plan, seed: int, real_sides: RealSides | None = None) -> Views:
    def experiments(tables: tuple[Aligned, ...], *, joined: bool) -> list[Experiment]:
        made = [set_up(table, seed, plan, with_earlier_releases=joined) for table in tables]
        if real_sides is not None:
            made = [replace(e, view=replace(e.view, real_side=real_sides.setdefault(e.name, RealSide()))) for e in made]
        return _with_minors(made)

    alone, joined = experiments(study.tables, joined=False), experiments(study.with_earlier_releases, joined=True)
    whole = [people_of(study, alone)]
    if joined:
        whole.append(people_of(replace(study, tables=study.with_earlier_releases, bare=()), joined))
    return Views(study, (*alone, *joined), tuple(filter(None, whole)))


def _with_minors(tables: list[Experiment]) -> list[Experiment]:
    """A table that under half as many people have rows in as another is of a subgroup, and so only a tripwire."""
    most = max((each.view.people for each in tables), default=0)
    return [replace(each, minor=2 * each.view.people < most) for each in tables]
