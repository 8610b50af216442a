"""JSON Lines: one object a line. One array of objects is read too."""

import json
from collections.abc import Iterator
from pathlib import Path

from auditbox.data.formats import limits
from auditbox.data.formats.raw import Origin, RawColumn, RawTable, cells_of_values, code_rows
from auditbox.data.formats.text import Text, decoding, read_text
from auditbox.errors import InputError


def read_json_lines(path: Path, origin: Origin) -> RawTable:
    text = read_text(path, origin)
    keys: dict[str, None] = {}
    with decoding(text, origin):
        for fields, _ in objects(text, origin):
            keys.update(dict.fromkeys(fields))
            limits.check_shape(origin.name, 0, len(keys))
    rows = ([_hashable(fields.get(key)) for key in keys] for fields, _ in objects(text, origin))
    cells = (cells_of_values(values, codes) for values, codes in code_rows(rows, origin.name))
    return RawTable(origin, "json lines", tuple(map(RawColumn, keys, cells)), text.notes)


def is_array(text: Text) -> bool:
    return text.lines().read(4096).lstrip().startswith("[")


def objects(text: Text, origin: Origin) -> Iterator[tuple[dict[str, object], str]]:
    """Each object, and its text."""
    if is_array(text):
        items = _parsed(text.lines().read(), 1, origin)
        assert isinstance(items, list)
        for place, item in enumerate(items, 1):
            yield _object(item, f"item {place}", origin), json.dumps(item)
        return
    for number, line in enumerate(text.lines(newline=""), 1):
        if line.strip():
            yield _object(_parsed(line.rstrip(), number, origin), f"line {number}", origin), line


def _parsed(source: str, line: int, origin: Origin) -> object:
    try:
        return _DECODER.decode(source)
    except json.JSONDecodeError as error:
        raise InputError(f"{origin.name}, line {line + error.lineno - 1}, is not valid JSON; correct it.") from None
    except KeyError:
        raise InputError(f"{origin.name}, from line {line}, has an object with one key twice; correct it.") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise KeyError
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _object(item: object, where: str, origin: Origin) -> dict[str, object]:
    if not isinstance(item, dict):
        raise InputError(f"{origin.name}, {where}, is not a JSON object; expected one object for each row.")
    return item


def _hashable(value: object) -> object:
    return json.dumps(value, sort_keys=True, ensure_ascii=False) if isinstance(value, list | dict) else value
