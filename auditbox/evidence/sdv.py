"""The keys, links and time columns in SDV's metadata file, as the keys of a plan."""

from typing import Any

from pydantic import BaseModel, ValidationError

from auditbox.errors import InputError


class _Table(BaseModel):
    primary_key: str | None = None
    sequence_key: str | None = None
    sequence_index: str | None = None


class _Relationship(BaseModel):
    parent_table_name: str
    parent_primary_key: str
    child_table_name: str
    child_foreign_key: str


class _Metadata(_Table):
    """The older form for a single table has that table's keys at the top."""

    columns: dict[str, Any] = {}
    tables: dict[str, _Table] = {}
    relationships: list[_Relationship] = []


def plan_fields(source: bytes, name: str) -> dict[str, Any]:
    """Column types are left out, since the files themselves settle them."""
    try:
        metadata = _Metadata.model_validate_json(source.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{name} is not SDV's metadata: {'.'.join(map(str, first['loc']))} {first['msg']}.") from None
    if not metadata.tables and not metadata.columns:
        raise InputError(f"{name} is not SDV's metadata: it lists no tables or columns. A plan of your own is TOML.")
    if len(metadata.tables) < 2:
        table = next(iter(metadata.tables.values()), metadata)
        columns = {table.sequence_key: {"role": "person"}} if table.sequence_key else {}
        return {"columns": columns, "time": table.sequence_index}
    tables: dict[str, dict[str, Any]] = {
        own: {"key": table.primary_key, "time": table.sequence_index} for own, table in metadata.tables.items()
    }
    for each in metadata.relationships:
        tables.setdefault(each.parent_table_name, {})["key"] = each.parent_primary_key
        links = tables.setdefault(each.child_table_name, {}).setdefault("links", {})
        links[each.child_foreign_key] = each.parent_table_name
    return {"tables": tables}
