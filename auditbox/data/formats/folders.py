"""Which entries of a folder hold data."""

import re
from pathlib import Path

_NOT_DATA = re.compile(
    r"(\.|~\$|__).*|_(success|started|committed|(common_)?metadata|delta_log|temporary)[\d_]*|thumbs\.db|desktop\.ini"
    r"|(readme|licen[cs]e|changelog|sha256sums)(\..*)?|(metadata|datapackage|schema)\.json|.*:zone\.identifier"
    r"|.*(\.(md|rst|pdf|docx?|html?|png|jpe?g|toml|ya?ml|log|py|r|do|sps|sql|ipynb|crc|sig|wal|sas7bcat)|-wal|-shm|-journal)",
    re.IGNORECASE,
)
"""Anything else is taken for a table, so that no data is passed over in silence."""
_PART = re.compile(r"part[-.]\d+[-_.].*")


def entries(folder: Path) -> list[Path]:
    return sorted((entry for entry in folder.iterdir() if not _NOT_DATA.fullmatch(entry.name)), key=_natural_order)


def _natural_order(path: Path) -> list[str]:
    """`part.2` comes before `part.10`."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", path.name)]


def part_files(folder: Path) -> list[Path]:
    """The files in a folder and in its `column=value` folders. None, if it has a folder of another kind."""
    found = entries(folder)
    if any(entry.is_dir() and "=" not in entry.name for entry in found):
        return []
    return [file for entry in found for file in (part_files(entry) if entry.is_dir() else [entry])]


def is_named_as_part(path: Path) -> bool:
    return bool(_PART.fullmatch(path.name)) or (path.is_dir() and "=" in path.name)
