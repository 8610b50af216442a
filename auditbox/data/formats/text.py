"""A text file, gzipped or not, as lines."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from auditbox.data.formats import limits
from auditbox.data.formats.raw import Origin
from auditbox.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""Other code pages cannot be told from Windows-1252 with any certainty, so the plan has to name them."""


@dataclass(frozen=True)
class Text:
    data: bytes
    encoding: str
    gzipped: bool

    def lines(self, newline: str | None = None) -> io.TextIOWrapper:
        """By default every kind of line end reads as a line feed. A byte-order mark is skipped."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        return io.TextIOWrapper(io.BytesIO(self.data), encoding=encoding, newline=newline)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*(["gzipped"] if self.gzipped else []), f"encoding {self.encoding}")


def read_text(path: Path, origin: Origin) -> Text:
    size = path.stat().st_size
    limits.check_unpacked(origin.name, size, size)
    data = path.read_bytes()
    if gzipped := data.startswith(_GZIP_MAGIC):
        unpacked = io.BytesIO()
        with gzip.open(io.BytesIO(data)) as packed:
            while piece := packed.read(2**24):
                unpacked.write(piece)
                limits.check_unpacked(origin.name, unpacked.tell(), size)
        data = unpacked.getvalue()
    return Text(data, origin.settings.encoding or _encoding_of(data, origin), gzipped)


def _encoding_of(data: bytes, origin: Origin) -> str:
    # The sample is too small to sway the choice, so valid UTF-8 is never passed over for looking unusual.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=10, preemptive_behaviour=False
    ).best()
    return "utf-8" if match is None else codecs.lookup(match.encoding).name


@contextmanager
def decoding(text: Text, origin: Origin) -> Iterator[None]:
    """Names the line where the text turns out not to be in its encoding."""
    try:
        yield
    except UnicodeDecodeError:
        replaced = text.data.decode(text.encoding, "replace")
        line = replaced.count("\n", 0, replaced.find("\ufffd")) + 1
        raise not_text(origin, line) from None


def not_text(origin: Origin, line: int) -> InputError:
    return InputError(
        f"{origin.name}, line {line}, holds bytes that are not text, so it is damaged or in another encoding or "
        f"format; save it again as UTF-8, or {origin.setting('encoding')}."
    )
