"""The lines of delimited text: its delimiter and header, where each row ends, and which line is at fault."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from auditbox.data.formats import layout, limits
from auditbox.data.formats.raw import Origin, counted
from auditbox.data.formats.text import Text, not_text
from auditbox.errors import InputError

DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 2**20

Record = tuple[list[str], str, int]
"""A row's fields, its text as written, and the number of its last line."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    headers: list[str]
    header_index: int
    header_lines: int
    """How many lines come before the first row of data."""
    titles: list[str]
    """The rows above the header, as they are written."""


def find_dialect(text: Text) -> Dialect:
    origin = text.origin
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS + 1))
    sample_rows = layout.SAMPLE_ROWS + (origin.settings.header_row or 0)
    with text.lines() as lines:
        sample = lines.read(_SAMPLE_CHARACTERS)
    if "\0" in sample:
        raise not_text(origin, sample.count("\n", 0, sample.index("\0")) + 1)
    hint = re.match(r'"?sep=(.)"?\n', sample)
    stated = origin.settings.delimiter or (hint and hint[1])
    delimiter = stated or max(DELIMITERS, key=lambda candidate: _regularity(sample, candidate))
    with text.lines() as lines:
        first = list(islice(records(lines, delimiter, origin), sample_rows))
    rows = [list(map(str.strip, fields)) for fields, _, _ in first]
    if hint:
        rows[0] = []
    index = layout.find_header(rows, origin)
    headers = rows[index]
    below = [row for row in rows[index + 1 :] if any(row)]
    if len(headers) > 1 and len(below) > 1 and all(len(row) == len(headers) + 1 and row[-1] for row in below):
        # R's write.table gives its row names no header. It quotes the other names, which tells a few from a title.
        if len(headers) <= layout.TITLE_CELLS and not first[index][1].startswith('"') and below[0][0] != "1":
            raise layout.no_header(origin)
        headers = ["", *headers]
    limits.check_shape(origin.name, 0, len(headers))
    return Dialect(delimiter, headers, index, first[index][2], [line for _, line, _ in first[:index]])


def _regularity(sample: str, delimiter: str) -> tuple[bool, float, int]:
    if delimiter not in sample:
        return False, 0, 0
    reader = csv.reader(io.StringIO(sample[: limits.CELL_CHARACTERS]), delimiter=delimiter, skipinitialspace=True)
    width, share = layout.usual_width(list(islice(reader, layout.SAMPLE_ROWS)))
    return (True, share, width) if width > 1 else (False, 0, 0)


def records(lines: Iterable[str], delimiter: str, origin: Origin) -> Iterator[Record]:
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(noted(), delimiter=delimiter, skipinitialspace=True)
    try:
        for fields in reader:
            written = "".join(taken)
            if "\0" in written:
                raise not_text(origin, reader.line_num)
            # A stray quote swallows the lines after it, so such rows are held to the letter of RFC 4180.
            if len(taken) > 1 or ('"' in written and written.count('"') % 2):
                strict = io.StringIO(written.rstrip(), newline="")
                list(csv.reader(strict, delimiter=delimiter, skipinitialspace=True, strict=True))
            taken.clear()
            yield fields, written, reader.line_num
    except csv.Error as error:
        where = f"{origin.name}, line {reader.line_num - len(taken) + 1},"
        if "field limit" in str(error):
            raise limits.cell_too_long(where) from None
        raise InputError(f"{where} opens a quotation mark that is not closed properly; correct that line.") from None


def body(lines: Iterable[str], dialect: Dialect, origin: Origin) -> Iterator[tuple[list[str], str]]:
    """The fields and the text of each row under the header. A blank line has no fields."""
    width = len(dialect.headers)
    for fields, written, line in islice(records(lines, dialect.delimiter, origin), dialect.header_index + 1, None):
        if len(fields) != width:
            if not "".join(fields).strip():
                fields = []
            elif "".join(fields[width:]).strip() or any(dialect.headers[len(fields) :]):
                raise InputError(
                    f"{origin.name}, line {line}, has {counted(len(fields), 'field')} where the header has {width}; "
                    "correct that line."
                )
            else:
                fields = (fields + [""] * width)[:width]
        yield fields, written
