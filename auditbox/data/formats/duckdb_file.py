"""A DuckDB database. It is opened read-only, and its views, which could run anything, are not read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from auditbox.data.formats import duck
from auditbox.data.formats.duck import quoted
from auditbox.data.formats.interface import Format, Parts
from auditbox.data.formats.raw import Origin, RawTable
from auditbox.data.formats.scanning import literal
from auditbox.evidence.plan import name_key

Tables = dict[str, tuple[str, str]]
"""The schema and the name of each table, by the name that a plan gives it."""


@contextmanager
def _attached(path: Path, origin: Origin, *writable: Path) -> Iterator[tuple[duck.Database, Tables]]:
    with duck.opened(origin, [path, Path(f"{path}.wal")], writable=writable) as db:
        db.sql.execute(f"ATTACH {literal(path.absolute())} AS source (TYPE duckdb, READ_ONLY)")
        found = db.sql.execute(
            "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'source' ORDER BY ALL"
        ).fetchall()
        names = [name for _, name in found]
        yield db, {name if names.count(name) == 1 else f"{schema}.{name}": (schema, name) for schema, name in found}


def _chosen(held: Tables, origin: Origin) -> tuple[str, str]:
    """As SQL spells them. A plan may always give the schema too."""
    wanted = name_key(origin.settings.table or "")
    in_full = (table for table in held.values() if name_key(".".join(table)) == wanted)
    schema, name = next(in_full, None) or held[origin.choice(list(held), "table")]
    return quoted(schema), quoted(name)


def tables(path: Path, origin: Origin) -> list[str]:
    with _attached(path, origin) as (_, held):
        return list(held)


def read(path: Path, origin: Origin) -> RawTable:
    with _attached(path, origin) as (db, held):
        return RawTable(origin, "duckdb", db.read("source.{}.{}".format(*_chosen(held, origin))))


def write(path: Path, table: RawTable, parts: Parts) -> None:
    with _attached(path, table.origin, *{target.parent for target in parts}) as (db, held):
        schema, name = _chosen(held, table.origin)
        names = db.hold(f"source.{schema}.{name}")
        for target, part in parts.items():
            rows = db.selected(names, part)
            db.sql.execute(
                f"ATTACH {literal(target.absolute())} AS part (TYPE duckdb); CREATE SCHEMA IF NOT EXISTS part.{schema};"
                f"CREATE TABLE part.{schema}.{name} AS {rows}; DETACH part"
            )


FORMAT = Format("duckdb", (".duckdb", ".ddb", ".db"), rb".{8}DUCK..\0\0", read, write, tables)
