import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from auditbox.data.formats.writing import Replacement, Selection, selected, suffix_for, write, write_tables

KINDS = [
    *("csv.zip", "csv.xz", "german excel", "utf-16", "titles and gaps", "parquet", "parquet by pandas"),
    *("parquet parts", "duckdb", "sqlite", "feather", "xlsx", "json lines", "json array", "json by column"),
    *("json by row", "json split", "json with a schema", "spss", "stata", "sas", "dataframe"),
]


@pytest.mark.parametrize("kind", KINDS)
def test_chosen_rows_and_changed_cells_read_back(bench, read, kind):
    people = bench.people(40, seed=1)
    table = read(bench.save(people, kind))
    place = {column.header: place for place, column in enumerate(table.columns)}
    rows, every = np.arange(30)[::-1], np.arange(30)
    new = {"age": [20.5, None], "town": ["Other", None], "admitted": [datetime.date(2020, 2, 29), None]}
    take = np.concatenate([every[:28], [40, 41]])
    replaced = {place[name]: Replacement(take, values) for name, values in new.items()}
    plain, edited = (bench.folder / f"{name}{suffix_for(table)}" for name in ("plain", "edited"))
    write(table, {plain: Selection(np.arange(40) < 30)})
    write(table, {edited: Selection(rows, frozenset({place["smoker"]}), replaced)})

    assert bench.is_copy(bench.load({name: values[:30] for name, values in people.items()}, plain))
    expected = {name: values[:28] + new[name] if name in new else values[29::-1] for name, values in people.items()}
    del expected["smoker"]
    assert len(read(edited).columns) == len(table.columns) - 1
    loaded = bench.load(expected, edited)
    assert bench.is_copy(loaded)
    assert len(loaded.tables[0].columns) == len(people) - 1


def typed_frame():
    return pd.DataFrame(
        {
            "count": pd.array([1, None, 3], dtype="Int16"),
            "size": pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True),
            "seen": pd.date_range("2020-03-14", periods=3, tz="Europe/Warsaw", unit="ns"),
            "stay": pd.to_timedelta([1, 2, 3], unit="h"),
            "mass": np.float32([1.5, 2.5, 3.1]),
        },
        index=pd.Index(["p1", "p2", "p3"], name="id"),
    )


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_what_pandas_wrote_comes_back_with_its_types(tmp_path, read, kind):
    getattr(typed_frame(), f"to_{kind}")(real := tmp_path / f"real.{kind}")
    write(read(real), {(part := tmp_path / f"part.{kind}"): Selection(np.array([True, True, False]))})
    pd.testing.assert_frame_equal(getattr(pd, f"read_{kind}")(part), typed_frame()[:2])


def test_a_folder_of_parquet_parts_keeps_the_index_and_the_kinds_of_column(tmp_path, read):
    frame = typed_frame().astype({"seen": "datetime64[us, Europe/Warsaw]"})
    frame["size"] = frame["size"].cat.as_unordered()
    (real := tmp_path / "real.parquet").mkdir()
    frame.to_parquet(real / "part-00000.parquet")
    write(read(real), {(part := tmp_path / "part.parquet"): Selection(np.arange(3))})
    pd.testing.assert_frame_equal(pd.read_parquet(part), frame, check_categorical=False)


def test_a_dataframe_keeps_its_types_and_no_label_that_was_replaced(read):
    pooled = Replacement(np.array([0, 3]), ["other"])
    frame = selected(read(typed_frame()), Selection(np.array([2, 0]), replaced={2: pooled}))
    pd.testing.assert_frame_equal(frame.drop(columns="size"), typed_frame().drop(columns="size").iloc[[2, 0]])
    assert frame["size"].cat.categories.tolist() == frame["size"].tolist() == ["low", "other"]


def test_text_becomes_a_dataframe_with_numbers_and_codes(bench, read):
    frame = selected(read(bench.write("n,x,zip\n1,1.5,01067\n2,,10115\n")), Selection(np.arange(2)))
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"n": [1, 2], "x": [1.5, None], "zip": ["01067", "10115"]}))


def test_a_new_number_that_comes_as_text_stays_a_number(bench, read):
    part = Selection(np.arange(2), replaced={0: Replacement(np.array([0, 2]), ["7"])})
    pd.testing.assert_series_equal(selected(read(bench.write("n\n4\n2\n")), part)["n"], pd.Series([4, 7], name="n"))


def test_a_sheet_keeps_control_characters_and_errors(tmp_path, read, contents):
    sheet = openpyxl.Workbook().active
    for row in (["note", "x"], ["a_x000B_b", "#N/A"], ["_x005F_x0041_", 2], ["c", 3]):
        sheet.append(row)
    sheet.parent.save(real := tmp_path / "real.xlsx")
    write(table := read(real), {(part := tmp_path / "part.xlsx"): Selection(np.arange(3))})
    assert contents(read(part)) == contents(table)
    assert contents(table)["note"] == ["a\vb", "_x0041_", "c"]
    assert [(c.value, c.data_type) for c in openpyxl.load_workbook(part).active["B"][1:3]] == [("#N/A", "e"), (2, "n")]


def test_several_tables_become_a_folder_whatever_their_names(bench, people, read):
    tables = {"../up": read(bench.save(people)), "visits": read(bench.save(people, "sqlite"))}
    write_tables(tables, {(out := bench.folder / "train"): dict.fromkeys(tables, Selection(np.arange(5)))})
    assert {path.name: read(path).rows for path in out.iterdir()} == {"_._up.csv": 5, "visits.db": 5}
