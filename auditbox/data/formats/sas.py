"""SAS data sets, and its transport files. Only SAS itself writes a data set, so both are written as transport."""

import datetime
from pathlib import Path

from auditbox.data.formats.interface import Format, Parts
from auditbox.data.formats.raw import Origin, RawTable
from auditbox.data.formats.readstat import Calendar, Program
from auditbox.errors import InputError

_CALENDAR = Calendar(
    datetime.datetime(1960, 1, 1),
    dates=r"(DATE|WEEKDATE|(MMDDYY|DDMMYY|YYMMDD)[BCDNPS]?|(IS|E|B)8601DA)[\d.]*",
    date_ticks=1,
    moments=r"(DATETIME|DATEAMPM|MDYAMPM|(IS|E|B)8601D[TN])[\d.]*",
    times=r"(TIME|TIMEAMPM|HHMM|TOD|(IS|E|B)8601TM)[\d.]*",
    ticks=86_400,
)
_DATA_SET = Program("sas", "read_sas7bdat", _CALENDAR)
_TRANSPORT = Program("sas transport", "read_xport", _CALENDAR)
_RECORD = 80


def read_transport(path: Path, origin: Origin) -> RawTable:
    if path.stat().st_size % _RECORD:
        raise InputError(f"{origin.name} ends in the middle of a record, so it was cut short; export it again.")
    return _TRANSPORT.read(path, origin)


def write(path: Path, table: RawTable, parts: Parts) -> None:
    import pyreadstat

    program = _DATA_SET if table.format == _DATA_SET.name else _TRANSPORT
    frame, meta = program.open(path, table.origin)
    with path.open("rb") as file:
        version = 5 if b"LIBRARY HEADER" in file.read(_RECORD) else 8
    for target, part in parts.items():
        rows, described = program.selected(frame, meta, part)
        shown = {key: described[key] for key in ("column_labels", "variable_format")}
        pyreadstat.write_xport(rows, target, table_name=meta.table_name, file_format_version=version, **shown)


FORMAT = Format("sas", (".sas7bdat",), rb"\0{12}\xc2\xea\x81\x60", _DATA_SET.read, write, written_as=".xpt")
TRANSPORT = Format("sas transport", (".xpt",), rb"HEADER RECORD\*\*\*", read_transport, write)
