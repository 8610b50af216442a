"""JSON Schemas of the signed files. `python -m auditbox.evidence_schema` writes them again from the models."""

import json

from auditbox.evidence.base import Model
from auditbox.evidence.ledger import Entry
from auditbox.evidence.sealed import Evidence, Receipt, RehearsalReceipt, Review

_MODELS: dict[str, type[Model]] = {
    "evidence": Evidence,
    "receipt": Receipt,
    "rehearsal-receipt": RehearsalReceipt,
    "review": Review,
    "ledger-entry": Entry,
}


def schemas() -> dict[str, str]:
    """What each schema file must hold, by name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | model.model_json_schema(), indent=1, ensure_ascii=False) + "\n"
        for name, model in _MODELS.items()
    }
