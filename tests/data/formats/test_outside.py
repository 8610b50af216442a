"""What a release holds outside its cells is searched, or known to be harmless, or keeps it from passing."""

import base64
import bz2
import gzip
import hashlib
import sqlite3
import zipfile
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import feather, parquet

from auditbox.controls.hospital import patients
from auditbox.data.formats import limits
from auditbox.data.formats.outside.binary import strings
from auditbox.data.formats.outside.shown import beyond_the_value
from auditbox.data.formats.writing import suffix_for, write
from auditbox.evidence.plan import Plan
from auditbox.loading import load
from auditbox.repairing.auditor import Loaded
from auditbox.words import brief
from tests.data.formats.hiding import PLACES, people

TRAIN, HOLDOUT, RELEASE = (people(300, seed) for seed in (1, 2, 3))
NAME = TRAIN.name[7]
PLAN = Plan(files={"synthetic": {"sheet": "release", "table": "release"}})


def faults(release, train=TRAIN, holdout=HOLDOUT, plan=PLAN):
    return {
        each.place
        for each in load(train=train, holdout=holdout, synthetic=release, plan=plan).intake.outside
        if each.blocks
    }


def unpacked(path):
    """The file's bytes, and all that can be decompressed from them."""
    data = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return data + b"".join(map(archive.read, archive.namelist()))
    if path.suffix in (".parquet", ".feather"):
        table = (parquet if path.suffix == ".parquet" else feather).read_table(path)
        pieces = [piece for column in table.combine_chunks().columns for piece in column.chunks]
        pieces += [piece.values for piece in pieces if hasattr(piece, "values")]
        pieces += [piece.dictionary for piece in pieces if hasattr(piece, "dictionary")]
        return b"".join([data, table.schema.serialize(), *filter(None, (b for p in pieces for b in p.buffers()))])
    return data + {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix, bytes)(data)


@pytest.mark.parametrize("where", PLACES)
def test_a_hidden_value_blocks_and_is_gone_from_the_cells_alone(tmp_path, where):
    suffix, place, hide = PLACES[where]
    hide(RELEASE, NAME, path := tmp_path / f"release{suffix}")
    loaded = Loaded.read({"train": TRAIN, "holdout": HOLDOUT, "release": path}, [], PLAN)
    assert place in loaded.faults

    def written(tables, chosen):
        ((name, table),) = tables.items()
        write(table, {(out := tmp_path / f"clean{suffix_for(table)}"): chosen[name]})
        return out

    clean = loaded.written(written, {})
    assert NAME.encode() not in unpacked(clean)
    assert faults(clean) == set()


def test_an_ordinary_file_has_no_fault(bench, people, way):
    assert faults(bench.save(bench.people(300, 2), way), pd.DataFrame(people), None, Plan()) == set()


@pytest.mark.parametrize("key", ["", "UNIQUE (record)", "PRIMARY KEY (name, record)"])
def test_the_copies_that_sqlite_leaves_as_its_trees_grow_are_no_fault(tmp_path, key):
    table = people(3000, 3).assign(diagnosis=lambda t: t.diagnosis + np.where(t.age > 88, "x" * 9000, ""))
    with closing(sqlite3.connect(path := tmp_path / "release.db")) as db:
        db.executescript(
            f"PRAGMA secure_delete = OFF; CREATE TABLE release ({', '.join([*table, *filter(None, [key])])})"
        )
        table.to_sql("release", db, index=False, if_exists="append")
    assert faults(path) == set()


def test_a_duckdb_file_that_was_only_added_to_is_no_fault(tmp_path):
    for statement in ("CREATE TABLE release AS FROM made", "COMMENT ON TABLE release IS 'Made up'"):
        with duckdb.connect(path := tmp_path / "release.duckdb") as db:
            db.register("made", RELEASE).execute(statement)
    assert faults(path) == set()


def test_text_that_was_converted_to_views_is_no_fault(tmp_path):
    table = pa.Table.from_pandas(RELEASE.drop(columns="diagnosis"))
    views = pa.array(RELEASE.diagnosis, pa.string()).cast(pa.string_view())
    feather.write_feather(table.append_column("diagnosis", views), path := tmp_path / "release.feather")
    assert faults(path) == set()


def test_a_row_group_with_no_rows_is_no_fault(tmp_path):
    table = pa.Table.from_pandas(RELEASE)
    with parquet.ParquetWriter(path := tmp_path / "release.parquet", table.schema) as file:
        file.write_table(table[:0])
        file.write_table(table)
    assert faults(path) == set()


def beside(folder, text, real=TRAIN, release=RELEASE):
    release.to_csv(folder / "release.csv", index=False)
    (folder / "README.md").write_text(text)
    return faults(folder, real, HOLDOUT[list(real)])


FACTS = ["age", "sex", "district", "diagnosis", "weight_kg"]


@pytest.mark.parametrize(
    "text",
    [
        f"Ask {NAME.upper()}.",
        "Seen: {1}, {0}".format(*NAME.split()),
        f"file:///{NAME.replace(' ', '%20')}.pdf",
        f"See {HOLDOUT.record[3]}",
        hashlib.sha256(TRAIN.record[3].encode()).hexdigest(),
        base64.b64encode(TRAIN[:9].to_csv().encode()).decode(),
    ],
    ids=["capitals", "surname first", "in an address", "the holdout's", "hashed", "encoded"],
)
def test_an_identifier_is_found_however_it_is_written(tmp_path, text):
    assert beside(tmp_path, text) == {"other_files"}


@pytest.mark.parametrize(
    "text",
    [
        TRAIN[FACTS][:1].to_csv(),
        TRAIN[FACTS][5:7].to_json(orient="records", lines=True),
        TRAIN[FACTS].assign(age=TRAIN.age + 100, weight_kg=TRAIN.weight_kg + 0.01).to_csv(),
        TRAIN[["sex", "diagnosis"]].to_csv(index=False),
    ],
    ids=["one row", "as JSON", "altered", "two columns of labels"],
)
def test_rows_are_found_though_they_have_no_identifier(tmp_path, text):
    assert beside(tmp_path, text, TRAIN[FACTS], RELEASE[FACTS]) == {"other_files"}


def test_a_readme_may_list_the_labels_and_show_the_releases_own_rows(tmp_path):
    labels = "\n".join(
        f"- {name}: {', '.join(TRAIN[name].dropna().unique())}" for name in ("sex", "district", "diagnosis")
    )
    text = f"# Version 2, of 14 March 2026\n\n300 patients, aged 18 to 90.\n\n{labels}\n\n{RELEASE[:5].to_string()}"
    assert beside(tmp_path, text) == set()


def test_part_of_a_real_note_is_found(tmp_path):
    notes = [
        f"Lives with {a} near the old mill and visits {b} on Sundays"
        for a, b in zip(TRAIN.name, HOLDOUT.name, strict=True)
    ]
    real = TRAIN[FACTS].assign(note=notes)
    RELEASE[FACTS].to_csv(tmp_path / "release.csv", index=False)
    for text, found in ((notes[4][:45], {"other_files"}), ("We met near the old mill and visits followed", set())):
        (tmp_path / "README.md").write_text(text)
        assert faults(tmp_path, real, None) == found


def test_unused_labels_are_a_fault_if_they_are_the_members_own_and_not_a_list_of_codes():
    def with_jobs(table, first):
        return table[FACTS].assign(
            job=[f"job {chr(97 + n // 26)}{chr(97 + n % 26)}" for n in np.r_[first : first + 20, [0] * 280]]
        )

    train, holdout = with_jobs(TRAIN, 1), with_jobs(HOLDOUT, 21)
    for listed, found in ((train, {"unused_labels"}), (pd.concat([train, holdout]), set())):
        release = RELEASE[FACTS].assign(job=pd.Categorical(["job aa"] * 300, listed.job.unique()))
        assert faults(release, train, holdout) == found


def test_more_text_than_is_searched_is_a_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "OUTSIDE_CHARACTERS", 50)
    assert faults(RELEASE.set_axis([f"row {chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(300)])) == {"names"}


def test_a_file_that_cannot_be_followed_is_a_fault(tmp_path):
    RELEASE.to_excel(path := tmp_path / "release.xlsx", sheet_name="release", index=False)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("docProps/custom.xml", "<not closed")
    assert faults(path) == {"unknown"}


def test_real_names_fail_a_release_and_one_keeps_it_from_passing(hospital, audit_artificial):
    names = people(9000, 5).name.to_numpy().reshape(3, -1)
    train, holdout, ideal = (
        t.assign(name=n) for t, n in zip((hospital.train, hospital.holdout, hospital.ideal), names, strict=True)
    )
    for unused, verdict in ((names[0], "exceeds"), (names[0][:1], "inconclusive")):
        result = audit_artificial(train, holdout, ideal.assign(name=pd.Categorical(ideal.name, [*ideal.name, *unused])))
        assert result.verdict == result.findings.identity.outcome == verdict
        assert "labels that no row uses" in " ".join(brief.why(result))
        assert "auditbox repair" in " ".join(result.next_steps)


@pytest.mark.parametrize("where", ["sheet", "free pages"])
def test_the_whole_real_table_beside_the_release_fails_it(tmp_path, audit_artificial, where):
    train, release = people(1000, 1), RELEASE
    if where == "sheet":
        train, release = train[FACTS], release[FACTS]
        with pd.ExcelWriter(path := tmp_path / "release.xlsx") as book:
            release.to_excel(book, sheet_name="release", index=False)
            train.to_excel(book, sheet_name="old", index=False)
    else:
        with closing(sqlite3.connect(path := tmp_path / "release.db")) as db:
            release.to_sql("release", db, index=False)
            train.to_sql("old", db, index=False)
            db.executescript("PRAGMA secure_delete = OFF; DROP TABLE old")
    plan = {"files": {"synthetic": {"sheet": "release"}}}
    result = audit_artificial(train, HOLDOUT[list(train)], path, plan=plan, only=["identity"])
    assert (result.verdict, [cause.kind for cause in result.causes]) == ("exceeds", ["outside"])


@pytest.mark.parametrize("plan", [Plan(), Plan(columns={"email": {"role": "person"}})], ids=["inferred", "declared"])
def test_the_addresses_of_a_few_people_with_many_rows_each_are_found(tmp_path, plan):
    def visits(table):
        rows = table[:56].assign(email=table.name.str.replace(" ", ".").str.lower() + "@example.org")
        return rows.loc[rows.index.repeat(10), ["email", "age"]].assign(reading=np.arange(560) % 37)

    train, holdout, release = map(visits, (TRAIN, HOLDOUT, RELEASE))
    release["email"] = pd.Categorical(release.email, [*release.email.unique(), *train.email.unique()])
    release.to_parquet(path := tmp_path / "release.parquet", index=False)
    assert faults(path, train, holdout, plan) == {"unused_labels"}


def test_record_numbers_are_found_as_labelled_values_and_in_a_filter(tmp_path):
    numbers = np.random.default_rng(0).choice(800_000, (3, 300), replace=False) + 100_000
    train, holdout, release = (t.assign(record=n) for t, n in zip((TRAIN, HOLDOUT, RELEASE), numbers, strict=True))
    labels = {"record": dict.fromkeys(train.record.tolist(), "seen in clinic")}
    pyreadstat.write_sav(release, sav := tmp_path / "release.sav", variable_value_labels=labels)
    with pd.ExcelWriter(workbook := tmp_path / "release.xlsx", engine="openpyxl") as file:
        release.to_excel(file, sheet_name="release", index=False)
        file.book.active.auto_filter.ref = "A1:G301"
        file.book.active.auto_filter.add_filter_column(6, list(map(str, train.record)))
    assert (faults(sav, train, holdout), faults(workbook, train, holdout)) == ({"unused_labels"}, {"comments"})


def test_deleted_numbers_are_a_fault_in_the_largest_pages_too(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "release.db")) as db:
        db.executescript("PRAGMA page_size = 65536; PRAGMA secure_delete = OFF")
        pd.concat([RELEASE, TRAIN])[["age", "weight_kg"]].to_sql("release", db, index=False)
        db.executescript("DELETE FROM release WHERE rowid > 300")
    assert faults(path)


@pytest.mark.parametrize("offset", [b"", b"\x01"])
def test_japanese_text_in_a_binary_record_is_read(offset):
    assert any("山田太郎" in text for text in strings(offset + b"\0\0" + "山田太郎".encode("utf-16-le") + b"\0\0"))


@pytest.mark.parametrize(
    ("suffix", "column"),
    [
        (".parquet", pa.nulls(300)),
        (".parquet", pa.array(np.linspace(0, 9, 300).astype(np.float16))),
        (".feather", pa.array([[f"tag {n}", "x"] for n in range(300)])),
        (".feather", pa.array([{"town": f"town {n}"} for n in range(300)])),
        (".feather", pa.array([[("a", n)] for n in range(300)], pa.map_(pa.string(), pa.int64()))),
        (".feather", pa.array((np.arange(300.0) + 1) // 2, mask=np.arange(300) % 2 == 1)),
    ],
    ids=["blanked", "half floats", "lists", "records", "maps", "nulls that hold the next row's value"],
)
def test_a_column_of_an_unusual_type_is_no_fault(tmp_path, suffix, column):
    table, path = pa.Table.from_pandas(RELEASE).append_column("more", column), tmp_path / f"a{suffix}"
    if suffix == ".parquet":
        parquet.write_table(table, path)
    else:
        feather.write_feather(table, path, chunksize=128)
    assert faults(path) == set()


def test_real_numbers_that_stay_in_the_index_of_a_replaced_column_are_found():
    numbers = np.random.default_rng(0).choice(10**9, (3, 300), replace=False) + 10**9
    train, holdout, release = (t.assign(record=n) for t, n in zip((TRAIN, HOLDOUT, RELEASE), numbers, strict=True))
    assert faults(release.set_axis(pd.Index(train.record)), train, holdout) == {"names"}
    assert faults(release.set_index("record", drop=False), train, holdout) == set()


def test_an_unnamed_index_of_dates_cannot_pass():
    assert faults(RELEASE.set_axis(pd.date_range("1960", periods=len(RELEASE)))) == {"names"}


def test_a_stored_column_that_a_folders_name_overrides_is_a_fault_if_it_varies(tmp_path):
    for stored, found in ((lambda rows: rows.sex, set()), (lambda rows: TRAIN.weight_kg, {"hidden_values"})):
        for sex, rows in RELEASE.groupby("sex"):
            (folder := tmp_path / f"sex={sex}").mkdir(exist_ok=True)
            rows.assign(sex=stored).to_parquet(folder / "part-0.parquet", index=False)
        assert faults(tmp_path) == found


@pytest.mark.parametrize(
    ("shown", "found"),
    [
        ("Sean O&apos;Neill", set()),
        ("Mary O&apos;Brien", {"comments"}),
        ("Émile Dubreuil", {"comments"}),
        ("(Émile Dubreuil) 2", {"comments"}),
    ],
)
def test_the_text_shown_for_a_number_is_searched_though_it_has_an_entity(tmp_path, shown, found):
    def cell(text, value='"string"'):
        return f"<table:table-cell office:value-type={value}><text:p>{text}</text:p></table:table-cell>"

    rows = [cell("name") + cell("age"), cell("Sean O&apos;Neill") + cell(shown, '"float" office:value="40"')]
    rows += (cell(row.name) + cell(row.age, f'"float" office:value="{row.age}"') for row in RELEASE.itertuples())
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text"))
    with zipfile.ZipFile(path := tmp_path / "release.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><table:table table:name="release">{body}</table:table>'
            "</office:document-content>",
        )
    assert faults(path, TRAIN.replace({NAME: "Mary O'Brien", TRAIN.name[8]: "Émile Dubreuil"})) == found


@pytest.mark.parametrize(
    ("text", "attribute", "left"),
    [
        ("1,234.57 €", 'value="1234.5678', ""),
        ("12.5%", 'value="0.125', ""),
        ("100", 'value="99.96', ""),
        ("0.00", 'value="0.001', ""),
        ("-1.20E+05", 'value="-120000', ""),
        ("007", 'value="7', ""),
        ("(1)", 'value="-0.6', ""),
        ("80 kg", 'value="80', " kg"),
        ("14 Mar 20", 'date-value="2020-03-14', " Mar "),
        ("3/14/2020 2:05 PM", 'date-value="2020-03-14T14:05:00', "// : PM"),
        ("20200314", 'date-value="2020-03-14', ""),
        ("14:05:00", 'time-value="PT14H05M00S', ""),
        ("4711", 'value="40', "4711"),
        ("P-00017", 'value="40', "P-00017"),
        ("09.11.1961", 'date-value="2020-03-14', "09.11.1961"),
        ("4711", 'value="x', "4711"),
    ],
)
def test_only_digits_that_come_from_a_cells_value_are_harmless_in_its_shown_text(text, attribute, left):
    assert beyond_the_value(text, attribute) == left


def test_a_few_real_rows_are_found_among_many_of_the_releases_own(tmp_path, monkeypatch):
    train, holdout, release = (patients(2000, seed) for seed in (1, 2, 3))

    def found(real):
        lines = pd.concat([release[:600], real]).to_csv(index=False, header=False).splitlines()
        study = load(
            train=train, holdout=holdout, synthetic=release.set_axis([*lines, *[""] * (2000 - len(lines))]), plan=Plan()
        )
        (names,) = study.intake.outside
        return names.rows, names.searched

    assert (found(train[:0]), found(train[:20])) == ((0, True), (20, True))
    monkeypatch.setattr("auditbox.data.outside.rows._MOST_CELLS", 100)
    assert found(train[:0]) == (0, False)
