"""The rounds of a rehearsal as studies, once they are shown to be whole."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from auditbox.data.formats.reading import Part
from auditbox.data.model import Aligned, Flags, Rows, Study
from auditbox.data.split.keys import row_keys
from auditbox.data.values.fields import align
from auditbox.data.values.spelling import File
from auditbox.errors import InputError
from auditbox.evidence.plan import Plan
from auditbox.evidence.rehearsal import round_name, round_parts
from auditbox.experiment.view import random_for
from auditbox.experiment.views import RealSides
from auditbox.loading import study_of
from auditbox.rehearsal.epsilon import MadeUp, are_tossed_fairly, cells_released, made_up_people

Tables = Mapping[str, File]
"""One table, or linked ones by name."""

_SIDES: tuple[Part, Part] = ("train", "holdout")


@dataclass(frozen=True, eq=False)
class Rehearsed:
    files: Mapping[Part, Tables]
    """The people whom the rounds halve as "train", the delivered release, and perhaps a holdout."""
    earlier: Sequence[Tables]
    plan: Plan
    trains: Sequence[Tables]
    releases: Sequence[Tables]
    """Of the rounds on halves."""
    places: Sequence[Mapping[str, Rows]]
    """For each of them and each table, the place among everyone's rows of its training rows and then its holdout's."""
    made_up: Sequence[MadeUp] = ()
    """What the further rounds show, which test an epsilon."""
    further: Sequence[tuple[str, str]] = ()
    """The fingerprints of those rounds' training data and releases."""
    further_cells: Mapping[str, int] = field(default_factory=dict)
    """Their `cells_released`."""
    real_sides: RealSides = field(default_factory=dict)

    def with_releases(self, delivered: Tables, releases: Sequence[Tables]) -> "Rehearsed":
        """The same people and halves. A test of epsilon stands for whatever is made from a release alone."""
        return replace(self, files={**self.files, "release": delivered}, releases=releases)

    @cached_property
    def real(self) -> Study:
        return study_of(self.files, self.plan, earlier=self.earlier, sketched=True)

    @cached_property
    def rounds(self) -> list[Study]:
        """Each round's holdout is the training data of the other in its pair."""
        rounds = []
        for place, release in enumerate(self.releases):
            files: dict[Part, Tables] = {"train": self.trains[place], "holdout": self.trains[place ^ 1]}
            with in_round(place + 1):
                rounds.append(study_of(files | {"release": release}, self.plan))
        return rounds

    @cached_property
    def joined(self) -> tuple[Aligned, ...]:
        """Everyone, with the delivered release, the earlier ones and then every round's as one."""
        files: dict[Part, Tables] = {"train": self.files["train"], "release": self.files["release"]}
        return study_of(files, self.plan, earlier=[*self.earlier, *self.releases]).with_earlier_releases

    @cached_property
    def members(self) -> Flags:
        """Shape (rounds, people), by the numbers of `joined`."""
        members = np.zeros((len(self.places), 1 + max(table.train.person.max() for table in self.joined)), np.bool_)
        for own, places, train in zip(members, self.places, self.trains, strict=True):
            rows = {name: file.table.rows for name, file in zip(places, train.values(), strict=True)}
            for table in self.joined:
                own[table.train.person[places[table.source][: rows[table.source]]]] = True
        return members

    def numbers(self, place: int) -> Rows:
        """For each person of one round's study, their number in `joined`; or -1 if none of its tables has them."""
        study, tables = self.rounds[place], {table.name: table for table in self.joined}
        sides = [
            (own, np.r_[own.train.person, own.holdout.person]) for own in (*study.tables, *study.bare) if own.holdout
        ]
        numbers = np.full(1 + max(people.max() for _, people in sides), -1)
        for own, people in sides:
            if table := tables.get(own.name):
                numbers[people] = table.train.person[self.places[place][table.source]]
        return numbers

    @property
    def fingerprints(self) -> dict[str, str]:
        """Of every file, by its name among a run's inputs."""
        found = dict(self.real.fingerprints)
        for number, pair in enumerate(self._of_every_round(), 1):
            found |= zip(round_parts(number), pair, strict=True)
        return found

    def _of_every_round(self) -> list[tuple[str, str]]:
        return [*((each.fingerprints["train"], each.fingerprints["release"]) for each in self.rounds), *self.further]

    def require_no_repeats(self) -> None:
        rules = {
            "training data": "every pair of rounds needs a halving of its own",
            "release": "the generator must be trained and run afresh for every round",
        }
        for (what, rule), prints in zip(rules.items(), zip(*self._of_every_round(), strict=True), strict=True):
            for number, own in enumerate(prints, 1):
                if (first := 1 + prints.index(own)) != number:
                    raise InputError(f"{round_name(number)} repeats the {what} of {round_name(first)}; {rule}.")


def load(
    files: Mapping[Part, Tables], earlier: Sequence[Tables], rounds: Sequence[tuple[Tables, Tables]], plan: Plan
) -> Rehearsed:
    """Each round is its training data and its release. Those on halves come first, then any with made-up people."""
    everyone, (trains, releases), places = files["train"], zip(*rounds, strict=True), list[dict[str, Rows]]()
    for first, second in zip(trains[::2], trains[1::2], strict=True):
        if not (pair := _as_halves_of(everyone, first, second, len(places))):
            break
        places += pair
    count, further = len(places), []
    for number in range(count, len(rounds) if count else 0):
        with in_round(number + 1):
            further.append(study_of({"train": everyone, "holdout": trains[number], "release": releases[number]}, plan))
    made_up = made_up_people(further)
    if count < len(rounds) and not are_tossed_fairly(made_up):
        raise InputError(
            f"{round_name(count + 1)}: Its training data and that of {round_name(count + 2)} are not two halves of the "
            "training file. Give the table that the rounds were cut from, and keep every round in its own folder."
        )
    prints = [(study.fingerprints["holdout"], study.fingerprints["release"]) for study in further]
    cells = cells_released(further)
    rehearsed = Rehearsed(files, earlier, plan, trains[:count], releases[:count], places, made_up, prints, cells)
    rehearsed.require_no_repeats()
    return rehearsed


@contextmanager
def in_round(number: int) -> Iterator[None]:
    """The rounds' files all have the same names, so a refusal says which round it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{round_name(number)}: {error}") from None


def _as_halves_of(everyone: Tables, first: Tables, second: Tables, number: int) -> list[dict[str, Rows]]:
    """The `places` of both rounds of a pair; or nothing, unless each table's rows are those of the halves together.

    A lookup table is whole in both.
    """
    if not len(everyone) == len(first) == len(second):
        return []
    pair: list[dict[str, Rows]] = [{}, {}]
    for (name, whole), one, other in zip(everyone.items(), first.values(), second.values(), strict=True):
        fields = [each for each in align({"real": whole, "train": one, "holdout": other}, Plan()) if not each.is_index]
        if not (shared := [each for each in fields if len(each.readings) == 3]):
            return []
        wanted, halves = row_keys(shared), [row_keys(shared, side) for side in _SIDES]
        # Rows that are alike cannot be told apart, so any of them may be the one that is in the first half.
        order = np.lexsort((random_for(number, "twins").random(len(wanted)), wanted))
        both, places = np.concatenate(halves), np.arange(len(wanted))
        if np.array_equal(wanted[order], np.sort(both)):
            places[np.argsort(both, kind="stable")] = order
        elif len(everyone) == 1 or not all(np.array_equal(wanted[order], np.sort(half)) for half in halves):
            return []
        pair[0][name], pair[1][name] = places, np.roll(places, -one.table.rows)
    return pair
