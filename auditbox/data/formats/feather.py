"""Feather, which is Arrow's own file."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from auditbox.data.cells import EXACT_INTEGERS, Cells
from auditbox.data.formats import limits
from auditbox.data.formats.interface import Format, Parts, Selection, value_text
from auditbox.data.formats.raw import Origin, RawColumn, RawTable, cells_of_values


def _table(path: Path, origin: Origin) -> Any:
    from pyarrow import feather

    table = feather.read_table(path, memory_map=True)
    limits.check_shape(origin.name, *table.shape)
    return table


def read(path: Path, origin: Origin) -> RawTable:
    table, columns = _table(path, origin), list[RawColumn]()
    for name, column in zip(table.column_names, table.columns, strict=True):
        columns.append(RawColumn(name, _cells(column)))
        origin.progress(len(columns) / table.num_columns)
    return RawTable(origin, "feather", tuple(columns))


def _cells(column: Any) -> Cells:
    from pyarrow import types

    column = _plain(column)
    if types.is_integer(column.type) or types.is_floating(column.type):
        numbers = column.to_numpy().astype(float)
        if not (np.abs(numbers) >= EXACT_INTEGERS).any():
            return Cells.of_numbers(numbers)
    if types.is_nested(column.type):
        return cells_of_values(column.to_pylist(), np.arange(1, len(column) + 1, dtype=np.int32))
    coded = column.dictionary_encode().combine_chunks()
    return cells_of_values(coded.dictionary.to_pylist(), coded.indices.fill_null(-1).to_numpy() + 1)


def _plain(column: Any) -> Any:
    """Categories as their labels."""
    return column.cast(column.type.value_type) if hasattr(column.type, "index_type") else column


def selected(whole: Any, part: Selection) -> Any:
    """Part of an Arrow table, with the types and the notes of the program that wrote it."""
    import pyarrow as pa

    places = part.places(whole.num_columns)
    columns = [_extended(whole[place], part.column(place).values).take(part.column(place).take) for place in places]
    if part.edits:  # a category that no row has any longer must not stay behind
        columns = [column if (plain := _plain(column)) is column else plain.dictionary_encode() for column in columns]
    fields = [whole.field(place).with_type(column.type) for place, column in zip(places, columns, strict=True)]
    fields = [field.with_nullable(field.nullable or part.edits) for field in fields]
    notes = dict(whole.schema.metadata or {})
    if part.edits:
        same = {field.name for field in fields if field.type == whole.field(field.name).type}
        pandas = json.loads(notes.get(b"pandas", "{}"))
        for key in ("columns", "index_columns") if pandas else ():
            pandas[key] = [c for c in pandas[key] if (c.get("field_name") if isinstance(c, dict) else c) in same]
        notes = {b"pandas": json.dumps(pandas)} if pandas else {}
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, notes))


def _extended(column: Any, values: Any) -> Any:
    """With new values at the end, in the column's own type if that can hold them."""
    import pyarrow as pa

    if not len(values):
        return column
    plain = _plain(column)
    numeric = pa.types.is_integer(plain.type) or pa.types.is_floating(plain.type)
    texts = pa.array([value_text(value) or None for value in values], pa.string())
    worded = any(isinstance(value, str) for value in values)
    for kind in (*([] if worded and numeric else [plain.type, *[pa.float64()] * numeric]), pa.string()):
        try:
            joined = pa.chunked_array([*plain.cast(kind).chunks, texts.cast(kind)]).combine_chunks()
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            continue
        return joined if plain is column else joined.dictionary_encode()
    raise TypeError


def write(path: Path, table: RawTable, parts: Parts) -> None:
    whole = _table(path, table.origin)
    from pyarrow import feather

    for target, part in parts.items():
        feather.write_feather(selected(whole, part), target)


FORMAT = Format("feather", (".feather", ".arrow", ".ipc"), rb"ARROW1\0\0|FEA1\0", read, write)
