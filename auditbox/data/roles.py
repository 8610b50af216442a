"""Which columns name a person instead of describing one, where the plan does not say."""

import re

import numpy as np

from auditbox.data.cells import Cells, fold, spread
from auditbox.data.values.fields import Field
from auditbox.evidence.plan import Role

_KEY = re.compile(
    r"\b(ids?|uuid|guid|uid|pid|identifier|key|mrn|ssn|nino|pesel|bsn|iban|seqn|passport|rownum|pseudonym)$"
    r"|^(row )?(index|idx)$|^id\b"
    r"|\b(nhs|record|row|case|account|serial|patient|customer|member|policy|card|security) ?(no|nr|num|number)$"
    r"|(patient|person|subject|customer|user|client|member|record|row|case|visit|encounter|pat|subj|hh)id$"
    r"|^(patient|person|customer|client|user|participant|respondent)( (code|ref|reference|number|no))?$"
)
_PERSON_KEY = re.compile(
    r"^id$|\b(mrn|ssn|nhs|pesel|bsn|pid|uid|seqn)\b|(patient|person|subj(ect)?|customer|client|user|member|participant"
    r"|respondent|employee|student|household) ?(id|uuid|key|identifier|code|ref|reference|no|nr|num|number)?$"
)
_CONTACT = re.compile(
    r"\b(first|last|full|given|family|middle|maiden|patient|person|customer|client|user|employee) ?names?$"
    r"|\b(surname|forename|e ?mail|(tele)?phone|mobile|fax|street|address)( (address|number|no|\d))?$"
)
_MEASURE = re.compile(r"weight|wgt|\bwt|income|salary|wage|amount|price|cost|balance|score|total|mass|pay")
_ADDRESS_OR_UUID = re.compile(r"[^@\s]{1,64}@[^@\s]{1,255}\.\w+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")
_SHARED = re.compile(r"name|street|(?<!mail )address|city|town|post|zip")
"""Details that different people often have in common."""
_FEW = 20
"""Fewer distinct values than this look unique by chance."""


def header_words(header: str) -> str:
    """ "PatientID" and "patient_id" as "patient id"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))))


def set_role(field: Field) -> None:
    if field.plan.role is not None:
        field.role = field.plan.role
    elif field.plan.type is None and (inferred := _inferred(field)):
        field.role = inferred[0]
        field.note(f"taken for {'free text' if field.role == 'free-text' else 'an identifier'}: {inferred[1]}")


def _inferred(field: Field) -> tuple[Role, str] | None:
    cells, name = field.first, header_words(field.header)
    if field.kind in ("date", "boolean") or cells.distinct < 2 or (cells.numbers % 1).any():
        return None
    unique = cells.distinct / cells.filled
    many = cells.distinct >= _FEW
    if field.is_index and (unique == 1 or (many and unique > 0.3)):
        return "identifier", "it has no name and numbers the rows"
    if field.kind == "category" and (found := _inferred_from_text(cells, name)):
        return found
    if _CONTACT.search(name) and (unique > 0.5 or (many and field.kind == "category")):
        return "identifier", "its name is that of a personal detail"
    if field.kind == "number" and _MEASURE.search(name) and not name.endswith(" id"):
        return None
    if _KEY.search(name) and (unique > 0.9 or (many and _PERSON_KEY.search(name))):
        return "identifier", "its name is that of a key, and its values are many"
    if field.kind == "number" and many and len(cells.numbers) == len(cells.codes) and _should_have_ties(cells):
        if is_counter(cells):
            return "identifier", "it counts the rows"
        if "release" in field.cells and is_counter(field.cells["release"], slack=1):
            return "identifier", "its real values never repeat, and the release counts its rows in it"
    return None


def _inferred_from_text(cells: Cells, name: str) -> tuple[Role, str] | None:
    sample = spread(cells.words)
    unique = cells.distinct / cells.filled
    if _has_key_form(cells):
        return "identifier", "it holds e-mail addresses or UUIDs"
    once = int((cells.word_counts == 1).sum())
    length = np.mean([word.count(" ") + 1 for word in sample])
    if length >= 4 and once >= _FEW // 2 and (unique > 0.5 or once > 0.8 * cells.distinct):
        return "free-text", "it holds sentences that seldom repeat"
    if cells.distinct >= _FEW and (unique > 0.9 or (name in ("name", "names") and unique > 0.1)):
        return "identifier", "its values seldom repeat"
    return None


def is_counter(cells: Cells, slack: int = 4) -> bool:
    """Whole numbers that never repeat and fill at least one place in `slack` of their range."""
    numbers = cells.numbers
    return len(numbers) == cells.filled > 1 and bool(np.ptp(numbers) < slack * len(numbers)) and not (numbers % 1).any()


def _should_have_ties(cells: Cells) -> bool:
    """Whether a measurement spread over the same range would all but surely repeat (the birthday problem)."""
    return bool(len(cells.numbers) ** 2 / (2 * np.ptp(cells.numbers)) > 8)


def _has_key_form(cells: Cells) -> bool:
    sample = spread(cells.words)
    return 2 * sum(map(bool, map(_ADDRESS_OR_UUID.fullmatch, sample))) > len(sample)


def _serial_numbers(cells: Cells) -> Cells:
    """17 for "p00017"."""
    ends = [re.fullmatch(r"\D{0,20}([0-9]{1,15})", word) for word in cells.words]
    return cells.rewritten(parsed=np.array([float(end[1]) if end else np.nan for end in ends]))


def has_undeclared_repeats(field: Field) -> bool:
    """Whether an identifier shows that some people have several rows, in one real file or across the two."""
    name, real = header_words(field.header), field.real
    if field.role != "identifier" or field.is_index or not real:
        return False
    if _SHARED.search(name):
        return name in ("name", "full name") and any(2 * cells.distinct < cells.filled for cells in real)
    if not (_KEY.search(name) or _CONTACT.search(name) or field.plan.role or _has_key_form(field.first)):
        return False
    if any(cells.distinct < cells.filled for cells in real):
        return True
    if len(real) < 2:
        return False
    train, holdout = real
    shared = np.isin(train.numbers, holdout.numbers).any() or not set(train.words).isdisjoint(holdout.words)
    # Each file may number its rows afresh.
    return bool(shared) and not all(is_counter(_serial_numbers(cells), slack=1) for cells in real)


def set_roles(fields: list[Field]) -> None:
    for field in fields:
        set_role(field)


def may_name_people(field: Field) -> bool:
    """Whether to ask, before a cut or in a proposed plan, if this is the person column."""
    return has_undeclared_repeats(field)
