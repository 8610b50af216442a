import numpy as np
import pytest

RNG = np.random.default_rng(5)
NAMES = [f"{first} {last}son" for first in ("Ann", "Bo", "Cy", "Di", "Ed", "Flo") for last in map(chr, range(65, 91))]
NOTES = [f"Seen on the ward today. Fell from ladder number {n} at home. Wife is {NAMES[n]}." for n in range(150)]


def searched(loaded, name):
    return next(identifier for identifier in loaded.tables[0].identifiers if identifier.column.name == name)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("id", range(300), "identifier"),
        ("", range(300), "identifier"),
        ("Unnamed: 0", RNG.permutation(5000)[:300], "identifier"),
        ("PatientID", RNG.integers(10**8, 10**9, 300), "identifier"),
        ("n", RNG.permutation(450)[:300], "identifier"),
        ("ref", [f"AB-{n}" for n in range(300)], "identifier"),
        ("contact", [f"p{n % 50}@example.org" for n in range(300)], "identifier"),
        ("last_name", (NAMES * 2)[:300], "identifier"),
        ("remarks", [f"{note} Visit {n}." for n, note in enumerate(NOTES * 2)], "free-text"),
        ("fnlwgt", RNG.permutation(10**6)[:300], "other"),
        ("x17", RNG.permutation(10**6)[:300], "other"),
        ("weight", RNG.permutation(400)[:300], "other"),
        ("ratio", RNG.random(300), "other"),
        ("seen", [f"2020-01-01 {n // 60:02}:{n % 60:02}" for n in range(300)], "other"),
        ("ward_id", RNG.integers(0, 30, 300), "other"),
        ("paid", RNG.permutation(10**6)[:300], "other"),
        ("drug_name", [f"drug {'abc'[n % 3]}{n % 40}" for n in range(300)], "other"),
        ("answer", [f"I agree with statement {n % 12} on the whole" for n in range(300)], "other"),
    ],
)
def test_identifiers_are_told_from_measurements(bench, people, name, values, role):
    loaded = bench.load({name: np.array(values).tolist()} | people)
    read = loaded.intake.columns[0]
    assert (read.role, read.role_inferred, read.tested) == (role, True, True)
    assert (read.name in [column.name for column in loaded.tables[0].columns]) == (role == "other")
    assert len(loaded.tables[0].identifiers) == (role != "other")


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
    assert [found.labels[code] for code in found.release] == list(map(str, ids))


def test_long_ids_are_found_after_a_float_has_blurred_them(bench, people):
    ids = RNG.integers(10**17, 10**18, 300).tolist()
    found = searched(bench.load(people | {"id": ids}, people | {"id": list(map(float, ids))}), "id")
    assert (found.train == found.release).mean() > 0.95


@pytest.mark.parametrize("ids", [RNG.integers(10**8, 10**9, 300).tolist(), [f"K{n}X" for n in range(300)]])
def test_a_renamed_identifier_is_found(bench, people, ids):
    loaded = bench.load(people | {"patient_id": ids}, people | {"ref": ids, "visits": [n % 9 for n in range(300)]})
    assert np.array_equal(searched(loaded, "ref").train, searched(loaded, "ref").release)
    assert [identifier.column.name for identifier in loaded.tables[0].identifiers] == ["ref"]
    assert bench.read(loaded, "ref").tested
    assert not bench.read(loaded, "visits").tested


@pytest.mark.parametrize(
    "echo",
    [
        lambda n: NOTES[n].upper(),
        lambda n: f"Summary:  {NOTES[n]} Discharged.",
        lambda n: f"Stable. fell from ladder number {n} at home, they say",
        lambda n: f"Please call {NAMES[n].lower()} tomorrow",
    ],
)
def test_real_text_is_found_inside_other_text(bench, echo):
    people = bench.people(150, 1)
    release = people | {"note": [echo(n) if n < 100 else "Seen on the ward today. Went home." for n in range(150)]}
    found = searched(bench.load(people | {"note": NOTES}, release), "note")
    assert found.free_text
    assert np.array_equal(found.release[:100], found.train[:100])
    assert not np.isin(found.release[100:], found.train).any()


def test_matches_of_a_piece_are_marked_and_their_chance_is_measured(bench):
    people = bench.people(150, 1)
    notes = [f"{note} They asked for leaflet {n // 2}." for n, note in enumerate(NOTES)]
    found = searched(bench.load(people | {"note": notes}, people | {"note": notes[:140] + NOTES[140:]}), "note")
    assert found.in_part.tolist() == [False] * 140 + [True] * 10
    assert found.piece_twins == 75


def test_a_withheld_identifier_is_found_in_released_text(bench, people):
    emails = [f"person{n}@example.org" for n in range(300)]
    release = people | {"comment": [f"Write to <{email.upper()}>." for email in emails]}
    found = searched(bench.load(people | {"email": emails}, release), "comment")
    assert np.array_equal(found.release, found.train)


def test_repeats_in_an_identifier_are_noticed(bench, people):
    visits = people | {"patient_id": [1000 + n // 3 for n in range(300)], "surname": (NAMES * 2)[:300]}
    assert bench.load(visits).intake.undeclared_repeats == ("patient_id",)
    assert bench.load(visits, columns={"patient_id": {"role": "person"}}).intake.undeclared_repeats == ()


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
