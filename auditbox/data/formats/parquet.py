"""Parquet: one file, or a folder of parts as Spark, Dask and Arrow write them."""

import re
from pathlib import Path
from urllib.parse import unquote

from auditbox.data.formats import duck, feather, folders, limits
from auditbox.data.formats.interface import Format, Parts
from auditbox.data.formats.raw import Origin, RawTable, counted
from auditbox.data.formats.scanning import literal
from auditbox.errors import InputError

_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")


def is_one_table(folder: Path, origin: Origin) -> bool:
    """Whether a folder holds parts: Parquet files that are named as parts, or that all have the same columns."""
    files = folders.part_files(folder)
    if not files or not all(map(_is_parquet, files)):
        return False
    if all(file.parent != folder or folders.is_named_as_part(file) for file in files):
        return True
    with duck.opened(origin, files) as db:
        return len({frozenset(db.described(_relation(file, [file]))[0]) for file in files}) == 1


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return FORMAT.starts(file.read(8))


def _files(path: Path, origin: Origin) -> list[Path]:
    if (path / "_delta_log").exists():
        raise InputError(f"{origin.name} is a Delta table, whose files also hold deleted rows; export it as Parquet.")
    return folders.part_files(path) if path.is_dir() else [path]


def _relation(path: Path, files: list[Path]) -> str:
    """Folders named `column=value` give their files that column, but only below the path that was given."""
    keys = [dict(name.split("=", 1) for name in file.relative_to(path).parent.parts) for file in files]
    added = ""
    for key in dict.fromkeys(key for found in keys for key in found):
        values = [unquote(found.get(key, _NO_VALUE[0])) for found in keys]
        whole = all(value in _NO_VALUE or re.fullmatch(r"0|-?[1-9]\d{0,17}", value) for value in values)
        listed = ", ".join("NULL" if value in _NO_VALUE else literal(value) for value in values)
        added += (
            f", [{listed}][file_index::BIGINT + 1]::{'BIGINT' if whole else 'VARCHAR'} AS {duck.quoted(unquote(key))}"
        )
    names = ", ".join(literal(unquote(key)) for found in keys[:1] for key in found)
    stored = f"COLUMNS(lambda name: name NOT IN ({names}))" if names else "*"
    return (
        f"(SELECT {stored}{added} FROM read_parquet({_listed(files)}, hive_partitioning = false, union_by_name = true))"
    )


def _listed(files: list[Path]) -> str:
    return f"[{', '.join(map(duck.pattern, files))}]"


def read(path: Path, origin: Origin) -> RawTable:
    files = _files(path, origin)
    with duck.opened(origin, files) as db:
        largest = f"SELECT coalesce(max(total_uncompressed_size), 0) FROM parquet_metadata({_listed(files)})"
        size = sum(file.stat().st_size for file in files)
        limits.check_unpacked(origin.name, db.sql.execute(largest).fetchall()[0][0], size)
        notes = (f"a folder of {counted(len(files), 'part')}",) if path.is_dir() else ()
        return RawTable(origin, "parquet", db.read(_relation(path, files)), notes)


def write(path: Path, table: RawTable, parts: Parts) -> None:
    if path.is_file():
        # Only Arrow keeps all that pandas and R store besides the values, such as the order of categories.
        from pyarrow import parquet

        with parquet.ParquetFile(path) as file:
            whole = file.read()
        for target, part in parts.items():
            parquet.write_table(feather.selected(whole, part), target)
        return
    files = _files(path, table.origin)
    with duck.opened(table.origin, files, writable={target.parent for target in parts}) as db:
        names = db.hold(_relation(path, files))
        stored = db.sql.execute(
            f"SELECT decode(key), decode(value) FROM parquet_kv_metadata({_listed(files[:1])}) "
            f"WHERE {files[0].parent in (path, path.parent)} AND key IN ('pandas', 'ARROW:schema')"
        ).fetchall()
        # They restore pandas' types. Ordered categories would come back in another order, so those stay text.
        ordered = any('"ordered": true' in value for _, value in stored)
        notes = ", ".join(
            f"{literal(key)}: {literal(value)}" for key, value in stored if key == "pandas" or not ordered
        )
        for target, part in parts.items():
            options = "FORMAT parquet" + (f", KV_METADATA {{{notes}}}" if notes and not part.edits else "")
            db.sql.execute(f"COPY ({db.selected(names, part)}) TO {literal(target.absolute())} ({options})")


FORMAT = Format("parquet", (".parquet", ".pq"), rb"PAR1\x15", read, write)
