"""Real identifiers, names and texts that reappear in the release beyond chance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from auditbox.data.model import MISSING, Aligned, Codes, Flags, Identifier, Rows, Table
from auditbox.evidence.measurements import TRIPWIRE_P, Count, HoldoutCheck
from auditbox.experiment.result import Result, together
from auditbox.findings.identity import partners, recurrence
from auditbox.findings.identity.recurrence import Chance, distinct
from auditbox.stats.intervals import binomial_tail, fisher_tail

SEEN_P = 0.0001
SEEN_VALUES = 5
"""The holdout is contradicted only by at least this many values beyond chance."""


@dataclass(frozen=True, eq=False)
class _Side:
    """One real file's part in one test."""

    chance: Chance
    values: int
    """How many of its values were examined."""
    people: int
    observed: int
    """How many people's values reappear."""

    @property
    def p_value(self) -> float:
        return binomial_tail(self.chance.hits, self.chance.tries, self.chance.high)

    @property
    def expected_values(self) -> float:
        return self.chance.tries * self.chance.rate


@dataclass(frozen=True, eq=False)
class _Test:
    members: _Side
    holdout: _Side | None
    serial: bool


@dataclass(frozen=True, eq=False)
class _Holdings:
    """Who holds which value in one real file, each pair once."""

    people: Rows
    codes: Rows

    def count(self, values: Flags) -> int:
        """Rows that share a value are taken for one person, since no person column may have been declared."""
        chosen = values[self.codes]
        return min(len(distinct(self.people[chosen])), len(distinct(self.codes[chosen])))


def assess(tables: Aligned) -> Result:
    return together(_assess_one(tables, identifier) for identifier in tables.identifiers)


def _assess_one(tables: Aligned, identifier: Identifier) -> Result:
    """The strongest of the column's tests, corrected for their number."""
    names = recurrence.plain(identifier)
    tests = list(_tests(tables, identifier, names))
    seen = [test.holdout for test in tests if test.holdout and _seen(test.holdout)]
    blank = Count(
        finding="identity",
        test="free_text" if identifier.free_text else "identifier",
        people=0,
        observed=0,
        expected=0,
        against="nothing: no real value is one person's alone",
        p_value=1,
        drivers=(identifier.column.name,),
    )
    counts = [_count(blank, test, trust_holdout=not seen) for test in tests if test.members.people]
    if not identifier.free_text:
        counts += _same_rows(blank, tables, identifier, names)
    counts = [count.model_copy(update={"p_value": min(1.0, count.p_value * len(counts))}) for count in counts]
    strongest = max(counts, key=_strength, default=blank)
    checks = tuple(_contradiction(side, identifier.column.name) for side in seen[:1])
    return Result(counts=(Count(**dict(strongest)),), checks=checks)


def _strength(count: Count) -> tuple[float, float, int]:
    return (count.observed - count.expected if count.p_value < TRIPWIRE_P else 0, -count.p_value, count.observed)


def _holdings(table: Table, codes: Codes) -> _Holdings:
    pairs = distinct((table.person.astype(np.int64) << 32 | codes)[codes != MISSING])
    return _Holdings(pairs >> 32, pairs & 0xFFFFFFFF)


def _tests(tables: Aligned, identifier: Identifier, names: Flags) -> Iterator[_Test]:
    """Serial numbers, names, other whole values and pieces of text each have a chance of their own."""
    size = identifier.column.size
    files = [_holdings(tables.train, identifier.train)]
    if tables.holdout is not None and identifier.holdout is not None:
        files.append(_holdings(tables.holdout, identifier.holdout))
    held = [np.bincount(file.codes, minlength=size) > 0 for file in files]
    holders = np.bincount(np.concatenate([file.codes for file in files]), minlength=size)
    filled = identifier.release != MISSING
    whole = filled if identifier.in_part is None else filled & ~identifier.in_part
    released = np.bincount(identifier.release[whole], minlength=size)
    reach = filled.sum() / max(1, holders.sum())

    def test(examined: Flags, found: Rows, chances: list[Chance], serial: bool = False) -> _Test:
        sides = [
            _Side(chance, int((own & examined).sum()), file.count(examined), file.count(examined & (found > 0)))
            for file, own, chance in zip(files, held, chances, strict=True)
        ]
        return _Test(sides[0], sides[1] if len(sides) > 1 else None, serial)

    numbers = recurrence.serials(identifier)
    serial = numbers >= 0
    anywhere = np.bincount(identifier.release[filled], minlength=size)
    if serial.any():
        shown = numbers[serial & (anywhere > 0)]
        chances = [recurrence.in_series(numbers[serial & own], shown) for own in held]
        yield test(serial, anywhere, chances, serial=True)
    kinds: list[tuple[Flags, Rows, int | None]] = [(~serial & part, released, None) for part in (names, ~names)]
    if not np.array_equal(whole, filled):
        kinds.append((~serial, anywhere - released, identifier.piece_twins))
    for kind, found, piece_twins in kinds:
        are_names = bool(2 * np.count_nonzero(holders[kind & names]) > np.count_nonzero(holders[kind]))
        owners = holders * kind
        if not (are_names or identifier.free_text) and 2 * np.count_nonzero(owners == 1) < np.count_nonzero(owners):
            owners = np.minimum(owners, 1)  # codes or addresses that nearly all repeat: people with several rows
        alone = owners == 1
        chances = [
            recurrence.as_text(owners, found * kind, alone & own, reach, names=are_names, piece_twins=piece_twins)
            for own in held
        ]
        yield test(alone, found, chances)


def _seen(holdout: _Side) -> bool:
    return holdout.p_value < SEEN_P and holdout.chance.hits - holdout.expected_values >= SEEN_VALUES


def _contradiction(holdout: _Side, column: str) -> HoldoutCheck:
    detail = (
        f"The identifiers or texts of {holdout.observed:,} of {holdout.people:,} holdout people are in the release, "
        "far more than chance explains: the generator saw them."
    )
    return HoldoutCheck(check="seen_by_generator", contradicts=True, detail=detail, columns=(column,))


def _count(blank: Count, test: _Test, *, trust_holdout: bool) -> Count:
    """The holdout overrules a chance that it shows to be too low, and for texts it is a second test.

    It cannot lower the chance for serials: a fresh counter misses a holdout that continues the training file's range.
    """
    members, holdout = test.members, test.holdout
    hits = members.chance.hits
    against, expected, p_value = members.chance.against, members.expected_values, members.p_value
    if holdout and holdout.values and trust_holdout:
        by_holdout = members.values * holdout.chance.hits / holdout.values
        contrast = fisher_tail(hits, members.values, holdout.chance.hits, holdout.values)
        if by_holdout > expected and holdout.p_value < 0.05:
            against, expected, p_value = "the holdout", by_holdout, max(p_value, contrast)
        elif not test.serial:
            if contrast < p_value:
                against, expected = "the holdout", by_holdout
            p_value = 2 * min(p_value, contrast)
    update = {
        "people": members.people,
        "observed": members.observed,
        "expected": min(members.people, expected * (members.observed / hits if hits else 1)),
        "against": against,
        "p_value": p_value,
        "holdout_people": holdout.people if holdout else None,
        "holdout_observed": holdout.observed if holdout else None,
    }
    return blank.model_copy(update=update)


def _same_rows(blank: Count, tables: Aligned, identifier: Identifier, names: Flags) -> list[Count]:
    """Real ids 1 to n look like a fresh counter, until the rows under them are compared.

    Names are left out: a made-up one that suits the row's sex or age would look like recognition.
    """
    coded = replace(identifier, train=np.where(names[identifier.train], MISSING, identifier.train))
    train, release = partners.by_identifier(tables, coded)
    once = np.sort(np.unique(tables.train.person[train], return_index=True)[1])
    found = partners.recognise(tables, train[once], release[once])
    update = {
        "people": found.pairs,
        "observed": found.observed,
        "expected": found.expected,
        "against": "the rows under neighbouring identifiers",
        "p_value": found.p_value,
    }
    return [blank.model_copy(update=update)] if found.pairs else []
