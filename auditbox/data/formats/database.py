"""A locked-down DuckDB, and the formats that it reads."""

import glob
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from auditbox.data.formats import limits
from auditbox.data.formats.raw import Origin, RawColumn, RawTable
from auditbox.data.formats.scanning import literal, scan
from auditbox.errors import InputError

_MEMORY = "2GB"
"""Past this, DuckDB spills into the private folder."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _pattern(path: Path) -> str:
    """DuckDB reads a path as a glob."""
    return glob.escape(str(path.absolute()))


@dataclass(frozen=True)
class Database:
    sql: duckdb.DuckDBPyConnection
    folder: Path
    origin: Origin

    def read_csv(self, path: Path, delimiter: str, headers: Sequence[str]) -> tuple[RawColumn, ...] | None:
        """Rows of text with no header, or None if they are not strictly CSV."""
        columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(len(headers)))
        relation = (
            f"read_csv({self.pattern(path)}, columns = {{{columns}}}, delim = {literal(delimiter)}, "
            "quote = '\"', escape = '\"', new_line = '\\n', header = false, auto_detect = false, strict_mode = true, "
            "hive_partitioning = false)"
        )
        try:
            return scan(self.sql, relation, headers, ["VARCHAR"] * len(headers), self.origin.name)
        except duckdb.InvalidInputException:
            return None

    def pattern(self, path: Path) -> str:
        return literal(_pattern(path))

    def parquet(self, path: Path) -> str:
        return f"read_parquet({self.pattern(path)}, hive_partitioning = false)"

    def attach(self, path: Path) -> tuple[str, str]:
        """The schema and the name of the table to read from a DuckDB file, which is attached as `source`."""
        self.sql.execute(f"ATTACH {literal(path.absolute())} AS source (TYPE duckdb, READ_ONLY)")
        tables = self.sql.execute(
            "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'source' ORDER BY ALL"
        ).fetchall()
        wanted = self.origin.settings.table
        chosen = [t for t in tables if wanted is None or wanted.casefold() in (t[1].casefold(), ".".join(t).casefold())]
        if len(chosen) != 1:
            names = ", ".join(repr(name if schema == "main" else f"{schema}.{name}") for schema, name in tables)
            raise InputError(f"{self.origin.name} has the tables {names or '(none)'}; {self.origin.setting('table')}.")
        return chosen[0][0], chosen[0][1]

    def read(self, relation: str) -> tuple[RawColumn, ...]:
        described = self.sql.execute(f"DESCRIBE FROM {relation}").fetchall()
        rows = self.sql.execute(f"SELECT count(*) FROM {relation}").fetchall()[0][0]
        limits.check_shape(self.origin.name, rows, len(described))
        headers, types = ([row[field] for row in described] for field in (0, 1))
        return scan(self.sql, relation, headers, types, self.origin.name)


@contextmanager
def opened(origin: Origin, *paths: Path, writable: Path | None = None) -> Iterator[Database]:
    """A database that can reach only these files and a private folder, which is removed afterwards."""
    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": _MEMORY,
    }
    with tempfile.TemporaryDirectory(dir=origin.scratch) as name:
        folder = Path(name).absolute()
        files = [form for path in paths for form in (path.absolute(), _pattern(path), f"{path.absolute()}.wal")]
        folders = [folder, _pattern(folder), *([writable.absolute()] if writable else [])]
        with duckdb.connect(config=settings | {"temp_directory": str(folder / "spill")}) as sql:
            sql.execute(
                f"SET allowed_paths = [{', '.join(map(literal, files))}];"
                f"SET allowed_directories = [{', '.join(map(literal, folders))}];"
                "SET enable_progress_bar = false; SET enable_external_access = false; SET lock_configuration = true"
            )
            try:
                yield Database(sql, folder, origin)
            except duckdb.OutOfMemoryException:
                raise MemoryError from None


def read_parquet(path: Path, origin: Origin) -> RawTable:
    with opened(origin, path) as db:
        unpacked = db.sql.execute(
            f"SELECT coalesce(max(total_uncompressed_size), 0) FROM parquet_metadata({db.pattern(path)})"
        ).fetchall()[0][0]
        limits.check_unpacked(origin.name, unpacked, path.stat().st_size)
        return RawTable(origin, "parquet", db.read(db.parquet(path)))


def read_duckdb(path: Path, origin: Origin) -> RawTable:
    with opened(origin, path) as db:
        schema, table = db.attach(path)
        return RawTable(origin, "duckdb", db.read(f"source.{quoted(schema)}.{quoted(table)}"), (f"table {table!r}",))
