import numpy as np
import pytest

from auditbox.errors import InputError

pytestmark = pytest.mark.usefixtures("either_parser")

CLEAN = "kind,size,mass\nx,1,2.5\ny,2,3.5\nx,3,\n"
PADDING = "kind,size,mass\n" + "x,1,2.5\ny,2,3.5\n" * 150
SECRET = "Zq7marker"


@pytest.mark.parametrize(
    "text",
    [
        "kind,size,mass\r\nx,1,2.5\ny,2,3.5\rx,3,",
        "kind,size,mass,\nx,1,2.5,\ny,2,3.5,\nx,3,,\n,,,\n",
        "kind,size,mass\nx,1,2.5,\ny,2,3.5,,\nx,3,\n",
        'kind, size, mass\n"x" , 1, "2.5" \ny, 2, 3.5\nx, 3, \n',
        "Report,,\n,,\nExported:,2024-01-01,\nkind,size,mass\nx,1,2.5\ny,2,3.5\nx,3,\n",
        "# by: a, b\n# on: c, d\nkind,size,mass\nx,1,2.5\ny,2,3.5\nx,3,\n",
        "Details,Values,\nkind,size,mass\nx,1,2.5\ny,2,3.5\nx,3,\n",
        "kind;size;mass\nx;1;2,5\ny;2;3,5\nx;3;\n",
        ",kind,size,mass\n0,x,1,2.5\n1,y,2,3.5\n2,x,3,\n",
        '"kind","size","mass"\n"1","x",1,2.5\n"2","y",2,3.5\n"3","x",3,NA\n',
    ],
)
def test_an_untidy_file_reads_like_a_clean_one(bench, text):
    loaded = bench.load(CLEAN, text)
    assert bench.is_copy(loaded)
    assert len(loaded.tables[0].columns) == 3
    assert loaded.fingerprints["release"] == loaded.fingerprints["train"]


def test_a_line_break_in_a_header_loses_no_rows(bench):
    loaded = bench.load('"two\nlines",b\r\n1,"x\r\ny"\r\n2,z\r\n')
    assert loaded.intake.columns[0].name == "two\nlines"
    assert (loaded.intake.train.rows, loaded.intake.train.notes[2:]) == (2, ())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{SECRET},1,2,3\n", "line 302, has 4 fields where the header has 3"),
        (f"{SECRET},1\n", "line 302, has 2 fields where the header has 3"),
        (f'x,1,"{SECRET}\ny,2,3\n', "line 302, opens a quotation mark"),
        (f'x,1,"{SECRET}\ny,2,"3"\n', "line 302, opens a quotation mark"),
        (f'x,1,"{SECRET}', "line 302, opens a quotation mark"),
        (f"x,1,{SECRET}\0\0\n", "line 302, holds bytes that are not text"),
    ],
)
def test_a_damaged_line_is_named_and_not_quoted(bench, line, cause):
    with pytest.raises(InputError, match=f"The training file file0.csv, {cause}") as refusal:
        bench.load(PADDING + line)
    assert SECRET not in str(refusal.value)


def test_an_early_ragged_line_is_not_taken_for_the_header(bench):
    with pytest.raises(InputError, match="line 3, has 3 fields where the header has 2"):
        bench.load("a,b\n1,x\np,q,r\n2,y\n3,x\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{SECRET},41,2.5\nsmith,30,3.5\n", "no row of column names"),
        (f"{SECRET},f,red\nsmith,f,red\njones,m,blue\n", "no row of column names"),
        (CLEAN + "Total,6,6.0\n", "ends with a row of totals"),
        (CLEAN + CLEAN, "repeats its header"),
        ("kind,size,mass\n,cm,kg\nx,1,2.5\ny,2,3.5\n", "second header row"),
        ("a,b,A \n1,2,3\n", "same name for columns 1 and 3"),
    ],
)
def test_rows_that_are_not_what_they_seem_are_refused(bench, text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        bench.load(text)
    assert SECRET not in str(refusal.value)


def test_years_and_positions_can_be_column_names(bench):
    assert [column.name for column in bench.load("0,1,2\n5,6,7\n8,9,3\n").intake.columns] == ["0", "1", "2"]
    assert bench.load("area,2019,2020\nx,6,7\ny,9,3\n").intake.train.rows == 2


def test_a_column_without_a_name_does_not_cost_the_header(bench):
    loaded = bench.load("a,,c\n1,x,5\n2,y,6\n")
    assert [column.name for column in loaded.intake.columns] == ["a", "(unnamed column 2)", "c"]


def test_the_plan_can_state_the_dialect(bench):
    release = bench.write("a:b\nmiasto:waga\nŁódź:1\nGdańsk:2\n".encode("cp1250"))
    settings = {"encoding": "windows-1250", "delimiter": ":", "header_row": 2}
    loaded = bench.load("miasto,waga\nŁódź,1\nGdańsk,2\n", release, files={"synthetic": settings})
    assert bench.is_copy(loaded)
    assert len(loaded.tables[0].columns) == 2


def test_text_in_the_wrong_encoding_names_the_setting(bench):
    with pytest.raises(InputError, match=r"line 2, holds bytes that are not text.* set encoding under \[files.train\]"):
        bench.load(bench.write("a\né\nb\n".encode("cp1252")), files={"train": {"encoding": "utf8"}})
    with pytest.raises(InputError, match="line 302, holds bytes that are not text"):
        bench.load(bench.write(PADDING.encode() + b"\x81\x8d,1,2\n"))


def test_utf_8_is_read_as_such_however_odd_it_looks(bench):
    assert bench.load("ÜÖ,x\n1,2\n3,4\n").intake.columns[0].name == "ÜÖ"


def test_late_values_are_read_like_early_ones(bench):
    early = [str(number * 3) for number in range(3000)] * 2
    text = "x,y\n" + "".join(f"{n},{n}.25\n" for n in early) + "1.6,NA\n01067,\n7,1e3\n9,-inf\n"
    loaded = bench.load(text)
    assert bench.values(loaded, "x")[-4:] == [1.6, 1067, 7, 9]
    assert bench.values(loaded, "y")[-5:-1] == [8997.25, None, None, 1000]
    assert np.isfinite(bench.values(loaded, "y")[-1])


def test_late_labels_and_odd_timestamps_are_not_lost(bench):
    stamps = [f"1969-12-31T{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}.2509" for n in range(3000)]
    rows = [f"{stamp},it's {n % 3}" for n, stamp in enumerate(stamps)]
    loaded = bench.load("\n".join(["seen,kind", *rows, "02.01.1970,late", "1970-01-02T01:00+01:00,", "NA, LATE\n"]))
    seen = bench.values(loaded, "seen")
    assert seen[:2] + seen[-3:] == [-86_399_750 / 86_400_000, -86_398_750 / 86_400_000, 1, 1, None]
    assert bench.codes(loaded, "kind")[-6:].tolist() == [1, 2, 3, 4, 0, 4]
    assert bench.read(loaded, "seen").type == "date"
