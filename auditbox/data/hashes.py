"""Unsalted hashes of real values: anyone who can list the candidates turns them back."""

import hashlib
import re
from collections.abc import Callable, Sequence

import numpy as np

from auditbox.data.cells import Cells, number_text, skeleton, spread
from auditbox.data.values.fields import Field

PROBED_VALUES = 5_000
"""A way of hashing is tried on so many real values, and on all of them if it finds some."""

_ALGORITHMS = {"md5": 32, "sha1": 40, "sha256": 64, "sha512": 128}
"""With the length of each in hexadecimal digits."""
_FORMS: tuple[Callable[[str], str], ...] = (
    str,
    lambda text: text.strip().lower(),
    str.upper,
    lambda text: skeleton(text.lower()),
)
"""What is commonly done to a value before it is hashed."""
_HEX = re.compile(r"(?:[a-z]\w{0,7}[-_:]|0x|[g-z]{1,4})?([0-9a-f]{8,128})")


def unhashed(release: Cells, source: Field) -> tuple[Cells, int] | None:
    """The release with real values in place of their hashes, whole or cut short, and how many other hashes it has."""
    sample = [found[1] for word in spread(release.words) if (found := _HEX.fullmatch(word)) and not found[1].isdigit()]
    if not sample or 10 * len(sample) < len(spread(release.words)):
        return None
    length = int(np.median([len(digest) for digest in sample]))
    digests = {found[1]: word for word in release.words if (found := _HEX.fullmatch(word)) and len(found[1]) == length}
    texts, labels = _as_written(source)
    step = -(-len(texts) // PROBED_VALUES) or 1
    # Short hashes meet by chance.
    chance = len(texts[::step]) * len(digests) / 16.0**length
    whole = [name for name, size in _ALGORITHMS.items() if size == length]
    real: dict[str, str] = {}
    for algorithm in whole or [name for name, size in _ALGORITHMS.items() if size > length]:
        for probed, form in {tuple(map(form, texts[::step])): form for form in reversed(_FORMS)}.items():
            hits = sum(digest in digests for digest in _hashed(probed, algorithm, length))
            if hits > (3 + 10 * chance if chance > 1e-6 else 0):
                hashes = _hashed(list(map(form, texts)), algorithm, length)
                real |= {digests[h]: label for h, label in zip(hashes, labels, strict=True) if h in digests}
    return (release.relabelled(real), len(digests) - len(real)) if real else None


def _hashed(texts: Sequence[str], algorithm: str, length: int) -> list[str]:
    digest = getattr(hashlib, algorithm)
    return [digest(text.encode(errors="replace"), usedforsecurity=False).hexdigest()[:length] for text in texts]


def _as_written(source: Field) -> tuple[list[str], list[str]]:
    """Each real value as its file spells it, and as the column's cells do."""
    texts, labels = [], []
    for part, cells in source.cells.items():
        if part != "release":
            raw = source.readings[part].raw.cells
            own = np.zeros(1 + raw.distinct, np.intp)
            own[raw.codes] = cells.codes
            known = ["", *map(number_text, cells.numbers.tolist()), *cells.words]
            texts += [*map(number_text, raw.numbers.tolist()), *raw.words]
            labels += [known[code] for code in own[1:].tolist()]
    return texts, labels
