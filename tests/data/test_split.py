import openpyxl
import pandas as pd
import pyreadstat
import pytest

from auditbox.data.split import count_people, split_file
from auditbox.errors import InputError
from auditbox.evidence.plan import Plan, load_plan


def cut(bench, real, size=0.3, seed=1, out="out", plan=None):
    return split_file(real, bench.folder / out, plan=plan or Plan(), holdout_size=size, seed=seed, scratch=bench.folder)


@pytest.mark.parametrize(
    "kind",
    [
        "tsv.gz",
        "german excel",
        "utf-16",
        "titles and gaps",
        "parquet",
        "duckdb",
        "xlsx",
        "json lines",
        "json array",
        "spss",
        "stata",
        "sas",
    ],
)
def test_every_format_is_cut_into_the_same_two_tables(bench, people, kind):
    real = bench.save(people, kind)
    split, plain = cut(bench, real), cut(bench, bench.save(people), out="plain")
    assert split.fingerprints == plain.fingerprints
    assert (split.train_people, split.holdout_people) == (210, 90)
    suffix = "".join(real.suffixes)
    assert sorted(path.name for path in split.train.parent.iterdir()) == [f"holdout{suffix}", f"train{suffix}"]
    loaded = bench.load(split.train, people, split.holdout)
    assert loaded.fingerprints == {name: split.fingerprints[name] for name in ("train", "holdout")} | {
        "release": split.fingerprints["real"]
    }


def test_lines_of_text_are_copied_byte_for_byte(bench, either_parser):
    top = "\ufeffTitle\r\nzip;note\r\n".encode()
    rows = [f'0{n}067;"=é\n{n} ""x"" "\r\n'.encode() for n in range(10)]
    split = cut(bench, bench.write(top + b"".join(rows[:4]) + b";\r\n\r\n" + b"".join(rows[4:])))
    train, holdout = split.train.read_bytes(), split.holdout.read_bytes()
    assert train == top + b"".join(row for row in rows if row not in holdout)
    assert holdout == top + b"".join(row for row in rows if row not in train)


def test_a_sheet_keeps_its_text_as_text_and_every_digit(bench):
    book = openpyxl.Workbook()
    book.active.append(["formula", "zip", "x"])
    for _ in range(4):
        book.active.append(["=1+1", "01067", "0.30000000000000004"])
        formula, _, number = book.active[book.active.max_row]
        formula.data_type, number.data_type = "s", "n"
    book.save(path := bench.folder / "real.xlsx")
    row = openpyxl.load_workbook(cut(bench, path).train).active[2]
    assert [(cell.value, cell.data_type) for cell in row] == [("=1+1", "s"), ("01067", "s"), (0.1 + 0.2, "n")]


def test_spss_keeps_its_labels_and_missing_codes(bench):
    labels, path = {"sex": {1.0: "Male", 2.0: "Female"}}, bench.folder / "real.sav"
    frame = pd.DataFrame({"sex": [1, 2, 9, 9] * 5, "x": range(20)})
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"sex": [9]})
    part, meta = pyreadstat.read_sav(cut(bench, path).train, user_missing=True)
    assert part["sex"].tolist() == frame["sex"][part["x"]].tolist()
    assert (meta.variable_value_labels, meta.missing_ranges) == (labels, {"sex": [{"lo": 9, "hi": 9}]})


def test_a_person_is_never_on_both_sides(bench, people):
    real = bench.save(people | {"patient_id": [n % 60 for n in range(300)]})
    plan = load_plan(None, person="patient_id")
    split = cut(bench, real, size=20, plan=plan)
    train, holdout = (set(pd.read_csv(path)["patient_id"]) for path in (split.train, split.holdout))
    assert (len(train), len(holdout), train & holdout) == (40, 20, set())
    assert count_people(real, plan=plan) == 60
    with pytest.raises(InputError, match=r"'patient_id' looks like an identifier and repeats.*--person"):
        cut(bench, real, out="by rows")
    with pytest.raises(InputError, match="did you mean 'patient_id'"):
        cut(bench, real, out="misspelt", plan=load_plan(None, person="patient"))


def test_two_cuts_of_one_table_differ(bench, people):
    real = bench.save(people)
    one, other = cut(bench, real, seed=1, out="one"), cut(bench, real, seed=2, out="other")
    assert one.fingerprints["real"] == other.fingerprints["real"]
    assert len({*one.fingerprints.values(), *other.fingerprints.values()}) == 5


@pytest.mark.parametrize("size", [0, 300, 1.5, -0.1, 0.0001, float("nan")])
def test_a_size_that_leaves_a_side_empty_is_refused(bench, people, size):
    with pytest.raises(InputError, match="cannot be cut from 300 people"):
        cut(bench, bench.save(people), size=size)
    assert not (bench.folder / "out").exists()


def test_nothing_is_overwritten(bench, people):
    (out := bench.folder / "out").mkdir()
    (out / "holdout.parquet").write_text("earlier")
    with pytest.raises(InputError, match=r"holdout\.parquet already exists"):
        cut(bench, bench.save(people))
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [("holdout.parquet", "earlier")]


def test_a_failure_leaves_nothing_behind(bench, people, monkeypatch):
    def fill_the_disk(source, kind, origin, parts):
        next(iter(parts)).write_text("half a file")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("auditbox.data.formats.writing.write_parts", fill_the_disk)
    real = bench.save(people)
    with pytest.raises(InputError, match="No space left on device"):
        cut(bench, real, out="new/out")
    assert list(bench.folder.iterdir()) == [real]
