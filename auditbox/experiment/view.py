"""What an attacker has: real people, with no sign of who is a member, and the release."""

import functools
import threading
import zlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np

from auditbox.data.model import Codes, Column, Rows
from auditbox.experiment.real_side import RealSide
from auditbox.kernels.tally import Keys, Tally, row_keys, tally
from auditbox.threads import out_of_turn

F = TypeVar("F", bound=Callable[..., Any])
Step = Callable[[], object]
"""A `shared` part of an attack, which can be run ahead of it."""


@dataclass(frozen=True, eq=False)
class View:
    """Rows are in a seeded order that owes nothing to the files, so "the first" is always a fair draw."""

    columns: tuple[Column, ...]
    real: Codes
    """Members and holdout together, of shape (columns, rows). A person's rows are consecutive."""
    owners: Codes
    """The person of each real row, counting up from 0."""
    targets: Rows
    """The real rows that are attacked, ascending. An attack returns one result for each."""
    release: Codes
    """Each distinct release row once, or writing every row twice would blunt the attacks."""
    repeats: Codes
    """How often each release row was written."""
    seed: int
    attempts: int
    """The most predicates of one kind."""
    linkage: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    """The plan's own split of the columns."""
    real_side: RealSide | None = None
    """What other audits of the same people have found."""
    results: dict[Hashable, tuple[threading.Lock, list[Any]]] = field(default_factory=dict, init=False)
    origin: "View | None" = field(default=None, init=False)
    """The view of the same real rows that this one was derived from."""

    def derived(self, **changes: Any) -> "View":
        """With other targets or another release. What does not depend on them is not computed again."""
        other = replace(self, **changes)
        object.__setattr__(other, "origin", self.origin or self)
        return other

    @property
    def people(self) -> int:
        return int(self.owners[-1]) + 1

    @functools.cached_property
    def released(self) -> int:
        """The release's rows, repeats included."""
        return int(self.repeats.sum())

    @functools.cached_property
    def has_secrets(self) -> bool:
        return any(column.sensitive for column in self.columns)

    @property
    def every_column(self) -> tuple[int, ...]:
        return tuple(range(len(self.columns)))

    def names(self, columns: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.columns[c].name for c in columns)

    def random(self, purpose: str) -> np.random.Generator:
        return random_for(self.seed, purpose)

    def any_release_rows(self) -> Rows:
        """A release row for each target, drawn blindly, each as likely as it is frequent."""
        return _blind_draws(self)

    def tally(self, real: Keys, release: Keys, rows: Rows | None = None) -> Tally:
        """How many people and release rows share the key of each real row, or of some `rows`, which ascend."""
        return tally(
            real if rows is None or len(rows) == len(real) else real[rows], real, self.owners, release, self.repeats
        )

    def tally_columns(self, columns: tuple[int, ...], rows: Rows | None = None) -> Tally:
        return self.tally(row_keys(self.real, columns), row_keys(self.release, columns), rows)


def random_for(seed: int, purpose: str) -> np.random.Generator:
    """A stream of its own for each purpose, so that no result depends on what else ran, or in which order."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def shared(compute: F) -> F:
    """Compute once for each view, or experiment, and set of further arguments, however many attacks and threads ask."""

    @functools.wraps(compute)
    def once(view: Any, *arguments: Hashable) -> Any:
        key = compute, arguments
        lock, result = view.results.get(key) or view.results.setdefault(key, (threading.Lock(), []))
        if result:
            return result[0]
        if not lock.acquire(blocking=False):
            with out_of_turn():
                lock.acquire()
        try:
            if not result:
                result.append(compute(view, *arguments))
        finally:
            lock.release()
        return result[0]

    return cast(F, once)


def of_the_real_rows(compute: F) -> F:
    """`shared`, for what depends on neither the targets nor the release."""
    once = shared(compute)
    return cast(F, functools.wraps(compute)(lambda view, *arguments: once(view.origin or view, *arguments)))


@shared
def whole_keys(view: View) -> tuple[Keys, Keys]:
    """The keys of the real rows and of the release's."""
    return row_keys(view.real, view.every_column), row_keys(view.release, view.every_column)


@shared
def _blind_draws(view: View) -> Rows:
    written = np.cumsum(view.repeats)
    return np.searchsorted(written, view.random("baseline").integers(written[-1], size=len(view.targets)), "right")
