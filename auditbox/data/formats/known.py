"""The list of formats, and which of them a file is in."""

import re
from pathlib import Path

from auditbox.data.formats import (
    delimited,
    duckdb_file,
    feather,
    json_text,
    packing,
    parquet,
    sas,
    spss,
    sqlite,
    stata,
    workbook,
)
from auditbox.data.formats.interface import Format
from auditbox.errors import InputError

FORMATS = (
    parquet.FORMAT,
    feather.FORMAT,
    duckdb_file.FORMAT,
    sqlite.FORMAT,
    workbook.FORMAT,
    spss.FORMAT,
    stata.FORMAT,
    sas.TRANSPORT,
    sas.FORMAT,
    json_text.FORMAT,
    delimited.FORMAT,
)

_NOT_READ = {
    rb"[XAB]\n\0\0\0[\x02\x03]|A\n[23]\n\d+\n\d+\n|RD[XAB][23]\n": "an R data file; save its table with write.csv",
    rb"(?i)(\xef\xbb\xbf)?\s*(<!--.*?-->\s*)?<(!doctype html|html|head|body|meta|table|style|div)[\s>]|MIME-Version:": (
        "a web page, whatever its name says; open it in a spreadsheet program and save it as .xlsx or CSV"
    ),
    rb"(\xef\xbb\xbf)?\s*<\?xml": "XML, whatever its name says; save its table as .xlsx or CSV",
    rb"%PDF-": "a PDF; export the table itself, as CSV",
    rb"\0\x01\0\0Standard (Jet|ACE) DB": "an Access database; export its tables as CSV",
    rb"\x80[\x02-\x05][\x95c]": "a Python pickle, which could run code when opened; save its table as Parquet or CSV",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "a zstd, 7z, rar or tar archive; unpack it first",
}
"""What people hand over by mistake, by its first bytes."""


def format_of(path: Path, name: str) -> Format:
    """By its first bytes, so that a renamed file is still read, and failing that by its name."""
    if path.is_dir():
        return parquet.FORMAT
    packed = packing.packing_of(path)
    with packing.unpacked(path, name) as file:
        start = file.read(512)
    for signature, what in _NOT_READ.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{name} is {what}.")
    suffix = Path(packing.bare_name(path)).suffix.lower()
    by_content = (known for known in FORMATS if known.starts(start))
    by_name = (known for known in FORMATS if suffix in known.suffixes)
    found = next(by_content, None) or next(by_name, delimited.FORMAT)
    if packed and not found.is_text:
        raise InputError(f"{name} holds {found.name} data inside a {packed.name} file; unpack it first.")
    return found
