import numpy as np
import pandas as pd
import pytest

from auditbox.evidence.plan import Plan
from auditbox.loading import load

RNG = np.random.default_rng(5)
NAMES = [f"{first} {last}son" for first in ("Ann", "Bo", "Cy", "Di", "Ed", "Flo") for last in map(chr, range(65, 91))]
NOTES = [f"Seen on the ward today. Fell from ladder number {n} at home. Wife is {NAMES[n]}." for n in range(150)]


def searched(loaded, name):
    return next(identifier for identifier in loaded.tables[0].identifiers if identifier.column.name == name)


@pytest.mark.parametrize("name", ["patient_id", "Gewicht"])
@pytest.mark.parametrize(
    ("values", "role"),
    [
        (range(300), "identifier"),
        (RNG.integers(10**8, 10**9, 300), "identifier"),
        (np.repeat(RNG.integers(10**8, 10**9, 100), 3), "identifier"),
        (RNG.permutation(450)[:300], "identifier"),
        (np.r_[1000:1290, 1000:1010], "identifier"),
        ([f"AB-{n}" for n in range(300)], "identifier"),
        ([f"p{n % 50}@example.org" for n in range(300)], "identifier"),
        ((NAMES * 2)[:300], "identifier"),
        ([f"{note} Visit {n}." for n, note in enumerate(NOTES * 2)], "free-text"),
        (RNG.permutation(10**6)[:300], "other"),
        (RNG.lognormal(16, 0.5, 300).round(), "other"),
        (RNG.integers(16 * 10**8, 17 * 10**8, 300), "other"),
        (RNG.integers(1940, 2000, 300) * 10**4 + RNG.integers(1, 13, 300) * 100 + RNG.integers(1, 29, 300), "other"),
        (RNG.random(300), "other"),
        ([f"2020-01-01 {n // 60:02}:{n % 60:02}" for n in range(300)], "other"),
        (RNG.integers(0, 30, 300), "other"),
        (np.sort(RNG.integers(18, 90, 300)), "other"),
        ([f"drug {'abc'[n % 3]}{n % 40}" for n in range(300)], "other"),
        ([f"I agree with statement {n % 12} on the whole" for n in range(300)], "other"),
    ],
)
def test_identifiers_are_told_from_measurements_by_contents_alone(bench, people, name, values, role):
    loaded = bench.load({name: np.array(values).tolist()} | people)
    read = loaded.intake.columns[0]
    assert (read.role, read.role_inferred, read.tested) == (role, True, True)
    assert (read.name in [column.name for column in loaded.tables[0].columns]) == (role == "other")
    assert len(loaded.tables[0].identifiers) == (role != "other")


@pytest.mark.parametrize(("rows_each", "role"), [(1, "other"), (3, "identifier")])
def test_numbers_that_are_mostly_zero_are_an_identifier_only_if_the_rest_repeat(rows_each, role):
    random = np.random.default_rng(0)

    def table():
        amounts = np.r_[np.zeros(1000 - 150 * rows_each, int), random.integers(1, 10**5, 150).repeat(rows_each)]
        return pd.DataFrame({"claims": random.permutation(amounts), "age": random.integers(18, 90, 1000)})

    loaded = load(train=table(), holdout=table(), synthetic=table(), plan=Plan())
    assert loaded.intake.columns[0].role == role
    assert ("claims" in [column.name for column in loaded.tables[0].columns]) == (role == "other")


def test_a_sampled_index_is_an_identifier(bench, people):
    loaded = bench.load({"Unnamed: 0": RNG.permutation(50_000)[:300].tolist()} | people)
    assert loaded.intake.columns[0].role == "identifier"


def test_the_plan_overrules_a_guess(bench, people):
    loaded = bench.load(
        people | {"id": list(range(300))}, columns={"ID": {"role": "other"}, "age": {"role": "identifier"}}
    )
    assert not bench.read(loaded, "ID").role_inferred
    assert [identifier.column.name for identifier in loaded.tables[0].identifiers] == ["age"]


def test_a_fresh_id_takes_no_part_in_matching(bench, people):
    for fresh in (list(range(300)), [f"syn-{n}" for n in range(300)]):
        loaded = bench.load(people | {"id": list(range(5000, 5300))}, people | {"id": fresh})
        assert bench.is_copy(loaded)
        assert not np.isin(searched(loaded, "id").release, searched(loaded, "id").train).any()


def test_real_ids_are_passed_on_with_their_values(bench, people):
    ids = RNG.integers(10**8, 10**9, 300).tolist()
    found = searched(bench.load(people | {"id": ids}, people | {"id": [f"{n}.0" for n in ids]}), "id")
    assert np.array_equal(found.train, found.release)
    assert found.column.values[found.release].tolist() == ids


@pytest.mark.parametrize("ids", [RNG.integers(10**8, 10**9, 300).tolist(), [f"K{n}X" for n in range(300)]])
def test_a_renamed_identifier_is_found(bench, people, ids):
    loaded = bench.load(people | {"patient_id": ids}, people | {"ref": ids, "visits": [n % 9 for n in range(300)]})
    assert np.array_equal(searched(loaded, "ref").train, searched(loaded, "ref").release)
    assert bench.read(loaded, "ref").status == "searched"


def test_repeats_in_an_identifier_are_noticed(bench, people):
    visits = people | {"patient_id": [1000 + n // 3 for n in range(300)], "surname": (NAMES * 2)[:300]}
    assert bench.load(visits).intake.undeclared_repeats == ("patient_id",)
    assert bench.load(visits, columns={"patient_id": {"role": "person"}}).intake.undeclared_repeats == ()


def test_a_key_is_told_by_the_details_that_its_rows_share(bench, people):
    who = RNG.integers(80, size=300)
    visits = people | {"Nummer": (who + 500).tolist()}
    assert bench.load(visits).intake.undeclared_repeats == ()
    assert bench.load(visits | {"band": (who // 10).tolist()}).intake.undeclared_repeats == ()
    assert bench.load(visits | {"born": RNG.integers(1930, 1960, 80)[who].tolist()}).intake.undeclared_repeats == (
        "Nummer",
    )


def test_a_column_that_only_groups_rows_is_still_attacked_and_a_role_settles_it(bench, people):
    pupils = people | {"school": [1 + n // 3 for n in range(300)]}
    loaded = bench.load(pupils)
    assert (bench.read(loaded, "school").status, loaded.intake.undeclared_repeats) == ("attacked", ("school",))
    assert bench.load(pupils, columns={"school": {"role": "other"}}).intake.undeclared_repeats == ()


def test_a_key_is_told_by_a_holdout_that_shares_none_of_its_values(bench, people):
    train, holdout = ({"Nummer": (2 * RNG.integers(60, size=300) + side).tolist()} for side in (0, 1))
    assert bench.load(people | train, holdout=bench.people(300, 2) | holdout).intake.undeclared_repeats == ("Nummer",)


def test_a_key_that_both_real_files_hold_is_a_repeat_but_a_restarted_counter_is_not(bench, people):
    others = bench.people(300, 2)
    keys = {"patient_id": RNG.integers(10**8, 10**9, 300).tolist()}
    counter = {"id": list(range(1, 301)), "case_id": [f"C{n:05}" for n in range(300)]}
    assert bench.load(people | keys, holdout=others | keys).intake.undeclared_repeats == ("patient_id",)
    assert bench.load(people | counter, holdout=others | counter).intake.undeclared_repeats == ()


def test_people_are_numbered_across_the_real_files(bench):
    train, holdout = "who,x\nb,1\na,2\nb,3\n,4\n", "who,x\nc,1\nA,2\n,3\n"
    loaded = bench.load(train, "x\n1\n2\n", holdout, columns={"who": {"role": "person"}})
    assert loaded.tables[0].train.person.tolist() == [1, 0, 1, 3]
    assert loaded.tables[0].holdout.person.tolist() == [2, 0, 4]
    assert (loaded.intake.person_column, loaded.intake.train.people, loaded.intake.holdout.people) == ("who", 3, 3)


def test_a_time_beside_its_minutes_is_not_taken_for_a_persons_key(bench):
    hours, minutes = RNG.integers(5, 23, 3000), RNG.integers(60, size=3000)
    table = {"time": (100 * hours + minutes).tolist(), "minute": minutes.tolist()}
    assert bench.load(table).intake.undeclared_repeats == ()
