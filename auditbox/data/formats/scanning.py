"""A DuckDB relation as `Cells`, in one pass.

Handling text is what takes the time. So the first rows choose a shortcut for each column: a cast to a number or a
date, or a short list of labels. The shortcut never decides a meaning: a cell that it does not fit is fetched as text.
"""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import numpy as np

from auditbox.data.cells import EXACT_INTEGERS, LARGEST_NUMBER, Cells
from auditbox.data.formats import limits
from auditbox.data.formats.raw import RawColumn, text_cells
from auditbox.data.model import Codes
from auditbox.data.values.dates import DAY_MILLISECONDS

_SAMPLE_ROWS = 2048
_MANY = 256
"""Distinct values in the sample."""
_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d+)?")
_SURE_DECIMAL = re.compile(r"-?(0\.\d+|\d{4,}\.\d+|\d+\.(\d\d?|\d{4,}))")
"""A point that cannot be a thousands separator."""
_TIMESTAMP = re.compile(r"[12]\d{3}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?")

Leftovers = tuple[list[int], list[str]]
"""The rows of a column that its shortcut did not fit, and their text."""


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


@dataclass(frozen=True)
class Shortcut:
    sql: str
    """NULL for a cell that it does not fit."""
    labels: list[str] | None = None
    """If given, `sql` is a position among them; otherwise it is a number."""
    dated: bool = False


def scan(
    sql: duckdb.DuckDBPyConnection, relation: str, headers: Sequence[str], types: Sequence[str], name: str
) -> tuple[RawColumn, ...]:
    columns = [f"c{place}" for place in range(len(types))]
    source = f"(FROM {relation}) AS source({', '.join(columns)})"
    sample = sql.execute(f"SELECT COLUMNS(*)::VARCHAR FROM {source} LIMIT {_SAMPLE_ROWS}").fetchall()
    shortcuts = [
        _shortcut(column, kind, {row[place] for row in sample} - {None})
        for place, (column, kind) in enumerate(zip(columns, types, strict=True))
    ]
    values = [f"{way.sql if way else f'c{place}::VARCHAR'} AS v{place}" for place, way in enumerate(shortcuts)]
    misfits = {place: f"v{place} IS NULL AND c{place} NOT NULL" for place, way in enumerate(shortcuts) if way}
    texts = [f"CASE WHEN {misfit} THEN '{place}:' || {_text(f'c{place}')} END" for place, misfit in misfits.items()]
    sql.execute(
        f"CREATE TABLE cells AS SELECT COLUMNS('^v'), CASE WHEN true IN ({', '.join([*misfits.values(), 'false'])}) "
        f"THEN concat_ws(chr(0), {', '.join([*texts, 'NULL'])}) END AS unfit "
        f"FROM (SELECT *, {', '.join(values)} FROM {source})"
    )
    rows = sql.execute("SELECT count(*) FROM cells").fetchall()[0][0]
    limits.check_shape(name, rows, len(columns))
    leftovers = _leftovers(sql, len(columns))
    return tuple(
        RawColumn(header, _cut_short(sql, f"v{place}", way, leftovers[place]), dated=way.dated)
        if way
        else RawColumn(header, _words(sql, f"v{place}", rows))
        for place, (header, way) in enumerate(zip(headers, shortcuts, strict=True))
    )


def _text(column: str) -> str:
    return f"replace({column}::VARCHAR, chr(0), ' ')"


def _shortcut(column: str, kind: str, sample: set[str]) -> Shortcut | None:
    text, number = f"{column}::VARCHAR", f"TRY_CAST({column} AS DOUBLE)"
    if kind in ("FLOAT", "DOUBLE"):
        return Shortcut(f"CASE WHEN abs({number}) < {LARGEST_NUMBER} OR isnan({column}) THEN {number} END")
    exact = f"abs({number}) < {EXACT_INTEGERS}"
    if _NUMERIC_TYPE.fullmatch(kind):
        return Shortcut(f"CASE WHEN {exact} THEN {number} END")
    if _nearly_all(sample, _PLAIN_NUMBER):
        doubtful = "_" if any(map(_SURE_DECIMAL.fullmatch, sample)) else "_."  # DuckDB reads 1_0 as 10
        plain = " AND ".join(f"NOT contains({text}, '{mark}')" for mark in doubtful)
        padded = f"starts_with({text}, '0') AND {number} >= 1"
        return Shortcut(f"CASE WHEN {plain} AND NOT ({padded}) AND {exact} THEN {number} END")
    if _nearly_all(sample, _TIMESTAMP):
        days = f"floor(epoch_us(TRY_CAST({text} AS TIMESTAMP)) / 1000) / {DAY_MILLISECONDS}"
        return Shortcut(f"CASE WHEN regexp_full_match({text}, '{_TIMESTAMP.pattern}') THEN {days} END", dated=True)
    if 0 < len(sample) < _MANY and all(len(word) < 1000 and "\0" not in word for word in sample):
        labels = sorted(sample)
        return Shortcut(f"enum_code(TRY_CAST({text} AS ENUM({', '.join(map(literal, labels))})))", labels)
    return None


def _nearly_all(sample: set[str], form: re.Pattern[str]) -> bool:
    return len(sample) >= _MANY and sum(not form.fullmatch(word) for word in sample) <= 3


def _leftovers(sql: duckdb.DuckDBPyConnection, width: int) -> list[Leftovers]:
    leftovers: list[Leftovers] = [([], []) for _ in range(width)]
    sql.execute("SELECT rowid, unfit FROM cells WHERE unfit <> ''")
    while batch := sql.fetchmany(2**14):
        for row, unfit in batch:
            for cell in unfit.split("\0"):
                place, _, word = cell.partition(":")
                rows, words = leftovers[int(place)]
                rows.append(row)
                words.append(sys.intern(word))
    return leftovers


def _cut_short(sql: duckdb.DuckDBPyConnection, column: str, way: Shortcut, leftovers: Leftovers) -> Cells:
    rows, words = leftovers
    rest = text_cells(words, np.arange(1, len(words) + 1, dtype=np.int32))
    if way.labels is None:
        cells = Cells.of_numbers(_fetch(sql, f"SELECT coalesce({column}, 'nan'::DOUBLE) FROM cells")[0])
        cells.codes[rows] = np.where(rest.codes > 0, rest.codes + cells.distinct, 0)
        return Cells(cells.numbers, rest.words, cells.codes)
    codes: Codes = _fetch(sql, f"SELECT coalesce({column}::INTEGER + 1, 0) FROM cells")[0]
    codes[rows] = np.where(rest.codes > 0, rest.codes + len(way.labels), 0)
    return text_cells([*way.labels, *rest.words], codes)


def _words(sql: duckdb.DuckDBPyConnection, column: str, rows: int) -> Cells:
    distinct = f"SELECT DISTINCT {column} AS word FROM cells WHERE word NOT NULL ORDER BY word"
    sql.execute(f"CREATE OR REPLACE TABLE words AS {distinct}")
    words = _fetch(sql, f"SELECT {_text('word')} FROM words")[0].tolist()
    row, code = _fetch(sql, f"SELECT cells.rowid, words.rowid::INTEGER + 1 FROM cells JOIN words ON {column} = word")
    codes = np.zeros(rows, np.int32)
    codes[row] = code
    return text_cells(words, codes)


def _fetch(sql: duckdb.DuckDBPyConnection, query: str) -> list[np.ndarray]:
    return [np.asarray(values) for values in sql.execute(query).fetchnumpy().values()]
