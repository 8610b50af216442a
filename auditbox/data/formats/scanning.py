"""A DuckDB relation as `Cells`, in one pass.

Handling text is what takes the time. So the first rows choose a shortcut for each column: a cast to a number or a
date, or a short list of labels. The shortcut never decides a meaning: a cell that it does not fit is fetched as text.
"""

import re
import threading
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from auditbox.data.cells import DAY_MILLISECONDS, EXACT_INTEGERS, LARGEST_NUMBER, Cells
from auditbox.data.formats import limits
from auditbox.data.formats.raw import Origin, RawColumn, cells_of_values, columns_of, text_cells
from auditbox.data.model import Codes, Rows
from auditbox.evidence.plan import name_key

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_FEW_ROWS = 4096
"""Up to here, planning the shortcuts takes longer than they save."""
_FEW_CELLS = 200_000
"""Up to here, importing Arrow takes longer than it saves."""
_SHORT_COLUMNS = threading.Lock()
"""Files that code many short columns side by side mostly wait for each other, so they go one at a time."""
_SAMPLE_ROWS = 1024
_MANY = 256
"""Distinct values in the sample."""
_MISSED = 0.02
_FETCHED_CELLS = 2**21
"""Each query has a cost of its own, so columns are fetched together, up to this many cells."""
_SCANNED = 0.7
"""The share of the work that is done once DuckDB has been through the file."""
_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d+)?")
_SURE_DECIMAL = re.compile(r"-?(0\.\d+|\d{4,}\.\d+|\d+\.(\d\d?|\d{4,}))")
"""A point that cannot be a thousands separator."""
_TIMESTAMP = re.compile(r"[12]\d{3}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?")

Leftovers = tuple[Rows, Cells]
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
    sql: "DuckDBPyConnection",
    relation: str,
    headers: Sequence[str],
    types: Sequence[str],
    origin: Origin,
    expected: int,
    done: float = 0,
) -> tuple[RawColumn, ...]:
    """`expected` is at least the number of rows, and `done` the progress so far."""
    columns = [f"c{place}" for place in range(len(types))]
    source = f"(FROM {relation}) AS source({', '.join(columns)})"
    if expected <= _FEW_ROWS and set(types) == {"VARCHAR"}:
        if expected * len(types) > _FEW_CELLS:
            table = sql.sql(f"FROM {relation}").to_arrow_table(expected)  # or each column gets room for a million
            with _SHORT_COLUMNS:
                return tuple(map(_from_arrow, headers, table.columns))
        return columns_of(headers, sql.execute(f"FROM {relation}").fetchall(), origin)
    sample = sql.execute(f"SELECT COLUMNS(*)::VARCHAR FROM {source} LIMIT {_SAMPLE_ROWS}").fetchall()
    seen = [Counter(filter(None, words)) for words in zip(*sample, strict=True)] or [Counter() for _ in columns]
    shortcuts = [
        _labels(column, words)
        if name_key(header) in origin.as_text and kind == "VARCHAR"
        else _shortcut(column, kind, words)
        for column, header, kind, words in zip(columns, headers, types, seen, strict=True)
    ]
    values = [f"{way.sql if way else f'c{place}::VARCHAR'} AS v{place}" for place, way in enumerate(shortcuts)]
    misfits = {place: f"v{place} IS NULL AND c{place} NOT NULL" for place, way in enumerate(shortcuts) if way}
    texts = [f"CASE WHEN {misfit} THEN '{place}:' || {_text(f'c{place}')} END" for place, misfit in misfits.items()]
    # Inside a CASE, each use would cast again. Those that nothing uses are never computed.
    numbers = ", ".join(f"TRY_CAST({column} AS DOUBLE) AS {column}_number" for column in columns)
    with _watched(sql, origin, done, worthwhile=expected * len(columns) > _FETCHED_CELLS):
        sql.execute(
            "CREATE OR REPLACE TEMP TABLE cells AS SELECT COLUMNS('^v'), "
            f"CASE WHEN true IN ({', '.join([*misfits.values(), 'false'])}) "
            f"THEN concat_ws(chr(0), {', '.join([*texts, 'NULL'])}) END AS unfit "
            f"FROM (SELECT *, {', '.join(values)} FROM (SELECT *, {numbers} FROM {source}))"
        )
    rows = sql.execute("SELECT count(*) FROM cells").fetchall()[0][0]
    limits.check_shape(origin.name, rows, len(columns))
    leftovers, fetched, read = _leftovers(sql, len(columns)), _fetched(sql, shortcuts, rows), list[RawColumn]()
    for place, (header, way) in enumerate(zip(headers, shortcuts, strict=True)):
        cells = (
            _with_leftovers(next(fetched), way, leftovers[place])
            if way
            else text_cells(*_coded(sql, "cells", f"v{place}", rows))
        )
        read.append(RawColumn(header, cells, dated=bool(way and way.dated)))
        origin.progress(_SCANNED + (1 - _SCANNED) * len(read) / len(headers))
    return tuple(read)


def _from_arrow(header: str, column: Any) -> RawColumn:
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    codes = np.from_dlpack(coded.indices).astype(np.int32) + 1
    return RawColumn(header, cells_of_values(coded.dictionary.to_pylist(), codes))


@contextmanager
def _watched(sql: "DuckDBPyConnection", origin: Origin, done: float, *, worthwhile: bool) -> Iterator[None]:
    """Passes on DuckDB's own estimate of a query's progress."""
    if not worthwhile:
        yield
        return

    def watch() -> None:
        while not finished.wait(0.2):
            if (percent := sql.query_progress()) > 0:
                origin.progress(done + (_SCANNED - done) * min(1, percent / 100))

    sql.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0")
    finished, watcher = threading.Event(), threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _text(column: str) -> str:
    return f"replace({column}::VARCHAR, chr(0), ' ')"


def _shortcut(column: str, kind: str, sample: Counter[str]) -> Shortcut | None:
    text, number = f"{column}::VARCHAR", f"{column}_number"
    if kind in ("FLOAT", "DOUBLE"):
        return Shortcut(f"CASE WHEN abs({number}) < {LARGEST_NUMBER} OR isnan({column}) THEN {number} END")
    exact = f"abs({number}) < {EXACT_INTEGERS}"
    if _NUMERIC_TYPE.fullmatch(kind):
        return Shortcut(f"CASE WHEN {exact} THEN {number} END")
    if _nearly_all(sample, PLAIN_NUMBER):
        doubtful = "_" if any(map(_SURE_DECIMAL.fullmatch, sample)) else "_."  # DuckDB reads 1_0 as 10
        plain = " AND ".join(f"NOT contains({text}, '{mark}')" for mark in doubtful)
        padded = f"starts_with({text}, '0') AND {number} >= 1"
        return Shortcut(f"CASE WHEN {plain} AND NOT ({padded}) AND {exact} THEN {number} END")
    if _nearly_all(sample, _TIMESTAMP):
        days = f"floor(epoch_us(TRY_CAST({text} AS TIMESTAMP)) / 1000) / {DAY_MILLISECONDS}"
        return Shortcut(f"CASE WHEN regexp_full_match({text}, '{_TIMESTAMP.pattern}') THEN {days} END", dated=True)
    return _labels(column, sample)


def _labels(column: str, sample: Counter[str]) -> Shortcut | None:
    text = f"{column}::VARCHAR"
    if sample and not _is_varied(sample) and all(len(word) < 1000 and "\0" not in word for word in sample):
        labels = sorted(sample)
        return Shortcut(f"enum_code(TRY_CAST({text} AS ENUM({', '.join(map(literal, labels))})))", labels)
    return None


def _nearly_all(sample: Counter[str], form: re.Pattern[str]) -> bool:
    return _is_varied(sample) and sum(not form.fullmatch(word) for word in sample) <= min(3, len(sample) // 2)


def _is_varied(sample: Counter[str]) -> bool:
    """The values that the sample has once foretell how many rows a list of its labels would miss, which is slow."""
    return len(sample) >= _MANY or list(sample.values()).count(1) > _SAMPLE_ROWS * _MISSED


def _leftovers(sql: "DuckDBPyConnection", width: int) -> list[Leftovers]:
    sql.execute(
        "CREATE OR REPLACE TEMP TABLE misfits AS "
        "SELECT rowid AS source_row, unnest(string_split(unfit, chr(0))) AS cell FROM cells WHERE unfit <> ''"
    )
    (rows,) = _fetch(sql, "SELECT source_row FROM misfits")
    marked, codes = _coded(sql, "misfits", "cell", len(rows)) if len(rows) else ([], np.zeros(0, np.int32))
    leftovers = []
    for place in range(width):
        # Each text starts with its column and a colon, so those of one column are sorted together.
        first, last = bisect_left(marked, f"{place}:"), bisect_left(marked, f"{place};")
        own = (codes > first) & (codes <= last)
        words = [text.partition(":")[2] for text in marked[first:last]]
        leftovers.append((rows[own], text_cells(words, codes[own] - first)))
    return leftovers


def _fetched(sql: "DuckDBPyConnection", shortcuts: Sequence[Shortcut | None], rows: int) -> Iterator[np.ndarray]:
    """The numbers, or the codes of the labels, of each column that has a shortcut."""
    wanted = [
        f"coalesce(v{place}, 'nan'::DOUBLE)" if way.labels is None else f"coalesce(v{place}::INTEGER + 1, 0)"
        for place, way in enumerate(shortcuts)
        if way
    ]
    step = max(1, _FETCHED_CELLS // max(1, rows))
    for start in range(0, len(wanted), step):
        yield from _fetch(sql, f"SELECT {', '.join(wanted[start : start + step])} FROM cells")


def _with_leftovers(fetched: np.ndarray, way: Shortcut, leftovers: Leftovers) -> Cells:
    rows, rest = leftovers
    if way.labels is None:
        cells = Cells.of_numbers(fetched)
        cells.codes[rows] = np.where(rest.codes > 0, rest.codes + cells.distinct, 0)
        return Cells(cells.numbers, rest.words, cells.codes)
    fetched[rows] = np.where(rest.codes > 0, rest.codes + len(way.labels), 0)
    return text_cells([*way.labels, *rest.words], fetched)


def _coded(sql: "DuckDBPyConnection", table: str, column: str, rows: int) -> tuple[list[str], Codes]:
    """A column's distinct texts in order, and each row's code among them."""
    distinct = f"SELECT DISTINCT {column} AS word FROM {table} WHERE word NOT NULL ORDER BY word"
    sql.execute(f"CREATE OR REPLACE TEMP TABLE words AS {distinct}")
    words = _fetch(sql, f"SELECT {_text('word')} FROM words")[0].tolist()
    row, code = _fetch(sql, f"SELECT t.rowid, words.rowid::INTEGER + 1 FROM {table} t JOIN words ON {column} = word")
    codes = np.zeros(rows, np.int32)
    codes[row] = code
    return words, codes


def _fetch(sql: "DuckDBPyConnection", query: str) -> list[np.ndarray]:
    return [np.asarray(values) for values in sql.execute(query).fetchnumpy().values()]
