from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest

from auditbox.data import guard
from auditbox.data.formats import reading
from auditbox.errors import InputError
from auditbox.evidence.plan import Plan

FIRST = ["Ann", "Bob", "Cai", "Dev", "Eve", "Fay", "Gus", "Hal", "Ida", "Jo"]
LAST = ["Price", "O'Neil", "Kowalska", "van Dijk", "Li", "Smith-Jones", "Haddad", "Okafor", "Berg", "Rossi"]


def read(source, part="train", **plan):
    return reading.read(source, reading.origin_of(source, part, Plan(**plan), None))


def patients(seed=0, rows=100):
    rng = np.random.default_rng(seed)
    names = [f"{FIRST[n // 10]} {LAST[n % 10]}" for n in rng.permutation(100)[:rows]]
    return pd.DataFrame(
        {
            "record": [f"MRN{n}" for n in rng.choice(10**6, rows, replace=False)],
            "name": names,
            "email": [f"{name.lower().replace(' ', '.')}@example.org" for name in names],
            "born": (np.datetime64("1930-01-01") + rng.integers(0, 30_000, rows)).astype(str),
            "code": [f"{'EIJK'[n % 4]}{n % 90 + 10}{'.9' * bool(n % 3)}" for n in rng.integers(0, 999, rows)],
        }
    )


@pytest.mark.parametrize("columns", [list(patients()), ["name", "email"], ["name", "born"], ["record"]])
def test_no_patient_becomes_the_header(tmp_path, columns):
    for seed in range(25):
        patients(seed)[columns].to_csv(path := tmp_path / "list.csv", header=False, index=False)
        with pytest.raises(InputError, match="no row of column names"):
            read(path)


def test_a_record_that_another_program_took_for_the_header_is_refused(tmp_path):
    patients().to_csv(path := tmp_path / "list.csv", header=False, index=False)
    with pytest.raises(InputError, match="no row of column names"):
        guard.stand_ins([read(pd.read_csv(path))])


def test_a_record_that_the_plan_calls_the_header_is_not_printed(tmp_path):
    patients().to_csv(path := tmp_path / "list.csv", header=False, index=False)
    hidden = guard.stand_ins([read(path, files={"train": {"header_row": 1}})])
    assert list(hidden.values()) == [f"(column {place})" for place in range(1, 6)]


@pytest.mark.parametrize(
    ("top", "found"),
    [
        ("Extract for:,Zq Marker\n", True),
        ("Extract,Zqmarker\n\n", True),
        ("Extract,Zqmarker\n", False),
        ("Extract,Zqmarker\nWard,North\nStatus,Final\n", False),
    ],
)
def test_notes_above_the_header_never_become_it(tmp_path, top, found):
    (path := tmp_path / "notes.csv").write_text(top + patients()[["record", "born"]].to_csv(index=False))
    if found:
        assert [column.header for column in read(path).columns] == ["record", "born"]
    else:
        with pytest.raises(InputError, match=r"both look like column names.*header_row"):
            read(path)


@pytest.mark.parametrize("prefix", ["disease", ""])
def test_the_one_hot_label_of_one_person_is_not_printed(prefix):
    labels = pd.Series(["flu", "cold"] * 30 + ["kuru"])
    frame = pd.get_dummies(labels, prefix=prefix, prefix_sep="_" * bool(prefix)).assign(age=range(61))
    tables = [read(frame), read(pd.concat([frame] * 3), "release")]
    assert guard.stand_ins(tables) == {f"{prefix}_kuru".lstrip("_"): "(column 3)"}
    assert not guard.stand_ins([*tables, read(frame, "holdout")])


def test_one_person_with_many_rows_is_still_one():
    frame = pd.get_dummies(pd.DataFrame({"id": np.arange(60) // 3, "ward": ["a"] * 57 + ["secure"] * 3}))
    assert list(guard.stand_ins([read(frame, columns={"id": {"role": "person"}})])) == ["ward_secure"]


def test_a_name_that_is_somebodys_value_is_not_printed():
    frame = patients()
    names = [frame["name"][3], f"seen_{frame['record'][5]}", "ann@example.com"]
    table = read(frame.assign(**dict.fromkeys(names, np.arange(100) / 7)))
    assert list(guard.stand_ins([table])) == [name.casefold() for name in names]
    assert guard.is_a_value(frame["name"][9], [table])
    assert guard.is_a_value("St Mary's Clinic", [table])
    assert not any(guard.is_a_value(name, [table]) for name in ("visits", "Lab results", "LabResults", "wave_2020"))


@pytest.mark.parametrize(
    "frame",
    [
        patients(),
        patients().assign(price=range(100), surname=[*LAST[1:] * 11, "Price"]),
        pd.DataFrame({"smoker": ["smoker", "non-smoker"] * 20, "age": range(40), "died": [1] + [0] * 39}),
        pd.DataFrame({f"Q{n}": ["A1", "A2", "A3"] * 10 for n in range(10, 14)}),
        pd.DataFrame(np.arange(400).reshape(40, 10) % 7),
        pd.DataFrame(np.arange(160).reshape(40, 4), columns=[400, 410, 420, 430]),
        pd.DataFrame(np.arange(120).reshape(40, 3), columns=["2019", "2020", "2021"]),
        pd.DataFrame(np.arange(80).reshape(40, 2), columns=["2020-01-01", "2020-02-01"]),
        pd.DataFrame({"Diabetes": ["Diabetes", None] * 20, "Asthma": ["Asthma"] * 39 + [None], "n": range(40)}),
    ],
)
def test_an_ordinary_table_keeps_every_name(tmp_path, frame):
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    assert guard.stand_ins([read(frame), read(path)]) == {}


MARKER = "Zqmarker"


# Three notes above three columns with no names would be a header to any reader.
@pytest.mark.parametrize(("notes", "header"), [*product([0, 1, 2], [True, False]), (3, True)])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("digits", ["0123456789", "abcdefghij"])
def test_no_marker_reaches_the_evidence_or_a_message(bench, suffix, notes, header, digits):
    def word(number):
        return MARKER + str(number).translate(str.maketrans("0123456789", digits))

    rows = [
        *([[f"{MARKER} title {'x' * n}" for n in range(notes)]] if notes else []),
        *([["record", "ward", "status"]] if header else []),
        *([word(1000 + n), word(n % 7), word(20 + n % 3)] for n in range(60)),
    ]
    sheet = openpyxl.Workbook().active
    sheet.title = MARKER
    for row in rows:
        sheet.append(row)
    path = bench.write("".join(",".join(row) + "\n" for row in rows), suffix)
    if suffix == ".xlsx":
        sheet.parent.save(path)
    try:
        said = bench.load(path).intake.model_dump_json()
    except InputError as refusal:
        said = str(refusal)
    assert MARKER.casefold() not in said.casefold()
    assert '"ward"' in said or notes == 3 or not header
