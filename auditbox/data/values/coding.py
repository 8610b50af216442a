"""From fields to the arrays that the attacks read."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from auditbox.data.cells import Cells, shared_words
from auditbox.data.formats.reading import Part
from auditbox.data.model import MISSING, Codes, Column, Floats
from auditbox.data.values.fields import Coded, Field
from auditbox.data.values.precision import shared_numbers, single
from auditbox.data.values.typed import label_value

Hashes = NDArray[np.uint64]


def code(field: Field, cells: Mapping[Part, Cells] | None = None) -> Coded:
    """One dictionary for all files: of numbers if the field has nothing else, and otherwise of words."""
    if cells is None:
        if field.coded is None or field.coded[0] != field.cells:
            field.coded = dict(field.cells), code(field, field.cells)
        return field.coded[1]
    labels: Sequence[str] | Floats
    if field.is_numeric and not any(part.words for part in cells.values()):
        labels, codes = shared_numbers(list(cells.values()))
        values = np.concatenate([[np.nan], labels])
    else:
        labels, codes = shared_words([part.as_words() for part in cells.values()])
        values = None
    column = Column(
        name=field.name,
        size=len(labels) + 1,
        values=values,
        sensitive=field.plan.role == "sensitive",
        quasi_identifier=field.plan.role == "quasi-identifier",
        radius=field.plan.radius,
        steps=_steps(field, labels),
        labels=() if isinstance(labels, np.ndarray) else ["", *labels],
        mapped_back=field.mapped_back,
        dated=values is not None and field.kind == "date",
    )
    return Coded(column, dict(zip(cells, codes, strict=True)), labels)


def _steps(field: Field, labels: Sequence[str] | Floats) -> Floats | None:
    if field.plan.order is None:
        return None
    places = {label_value(field, label): place for place, label in enumerate(field.plan.order)}
    return np.array([np.nan, *(places.get(label, np.nan) for label in labels)])


def scrambled(values: Hashes) -> Hashes:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def cell_hashes(digest: bytes, size: int, codes: Codes) -> Hashes:
    return scrambled(np.arange(size, dtype=np.uint64) + np.frombuffer(digest[:8], "<u8")).take(codes)


def row_hashes(columns: Iterable[tuple[bytes, int, Codes]], rows: int) -> Hashes:
    """A hash of each row that does not depend on the order of the columns, each given with its digest and size."""
    total = np.zeros(rows, np.uint64)
    for digest, size, codes in columns:
        total += cell_hashes(digest, size, codes)
    return total


def in_content_order(columns: Sequence[Coded]) -> list[Coded]:
    """Ordered by how often each value occurs in the training file, and where that ties by the rows they occur in."""
    digests = [_tally(coded.codes["train"]) for coded in columns]
    keys: list[list[bytes | int]] = [[digest] for digest in digests]
    times = Counter(digests)
    tied = [place for place, digest in enumerate(digests) if times[digest] > 1]
    for part in columns[0].codes if tied else ():
        entries = [(digest, c.column.size, c.codes[part]) for digest, c in zip(digests, columns, strict=True)]
        rows = row_hashes(entries, len(entries[0][2]))
        for place in tied:
            keys[place].append(int(scrambled(rows ^ scrambled(cell_hashes(*entries[place]))).sum()))
    for place in tied:
        values = columns[place].column.values
        keys[place].append(b"" if values is None else single(values[1:]).astype("<f8").tobytes())
    return [columns[place] for place in sorted(range(len(columns)), key=keys.__getitem__)]


def _tally(codes: Codes) -> bytes:
    counts = np.bincount(codes)
    return hashlib.sha256(counts[counts > 0].astype("<u4").tobytes()).digest()


def in_real_terms(field: Field) -> dict[Part, Cells]:
    """The real cells as they were, and the release's with each label that stands for one real label read as that."""
    release = field.cells["release"]
    if not field.originals or field.is_numeric:
        return field.cells | field.originals
    meanings: dict[str, set[str]] = {}
    for part, before in field.originals.items():
        after = np.zeros(before.distinct + 1, np.intp)
        after[before.codes] = field.cells[part].codes
        for word, place in zip(before.words, after[1:].tolist(), strict=True):
            if place != MISSING:
                meanings.setdefault(field.cells[part].words[place - 1], set()).add(word)
    labels = {word: min(real) for word, real in meanings.items() if len(real) == 1}
    return field.cells | field.originals | {"release": release.relabelled(labels)}
