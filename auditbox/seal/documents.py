"""Signed JSON read into a model, refusing whatever two readers could understand differently."""

import hashlib
import json
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, get_args

from pydantic import ValidationError

from auditbox.errors import NotVerified
from auditbox.evidence.base import Model

M = TypeVar("M", bound=Model)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def require_unchanged(content: bytes, is_signed: Callable[[bytes], bool], name: str, otherwise: str) -> None:
    if not is_signed(content):
        unix = content.replace(b"\r\n", b"\n")
        raise (
            line_ends_changed(name)
            if is_signed(unix) or is_signed(unix.replace(b"\n", b"\r\n"))
            else NotVerified(otherwise)
        )


def line_ends_changed(name: str) -> NotVerified:
    return NotVerified(
        f"The line ends of {name} were changed, as Git's autocrlf or a transfer as text does. Get the files again as "
        "a zip, or mark them `-text` in .gitattributes."
    )


def parse_json(content: bytes, name: str) -> dict[str, Any]:
    """A document's fields. `json` and pydantic both accept repeated keys and NaN, and this does not."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) != len(pairs):
            raise NotVerified(f"{name} has a duplicate JSON key.")
        return fields

    def refuse_constant(constant: str) -> NoReturn:
        raise NotVerified(f"{name} holds {constant}, which is not a JSON number.")

    try:
        fields = json.loads(content.decode(), object_pairs_hook=without_repeats, parse_constant=refuse_constant)
    except (ValueError, RecursionError):
        raise NotVerified(f"{name} is not valid JSON.") from None

    if not isinstance(fields, dict) or type(fields.get("schema_version")) is not int:
        raise NotVerified(f"{name} has no schema version.")
    return fields


def parse_document(content: bytes, model: type[M], name: str) -> M:
    version = parse_json(content, name)["schema_version"]
    newest = max(get_args(model.model_fields["schema_version"].annotation))
    if version > newest:
        raise NotVerified(f"{name} has a newer schema: expected version {newest}, got {version}; use a later auditbox.")
    try:
        return model.model_validate_json(content, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:120]
        raise NotVerified(f"{name} does not follow its schema at {place!r} ({first['type']}).") from None
