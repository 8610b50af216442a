"""How much the first two pages have room to say."""

from dataclasses import dataclass

from auditbox.report.numbers import with_short_names
from auditbox.report.text import printable


@dataclass(frozen=True)
class Room:
    asides: bool
    """For what only helps: each risk's question, and the figures in the paragraph to paste."""
    typed_words: int
    """For each thing that the operator typed, such as the purpose."""
    said_words: int
    """For each passage of the report's own, which can be long when it names many columns."""

    def typed(self, text: str) -> str:
        return shortened(text, self.typed_words)

    def said(self, text: str) -> str:
        return shortened(with_short_names(text), self.said_words)


ROOMS = (Room(True, 30, 80), Room(False, 20, 80), Room(False, 10, 45), Room(False, 6, 25), Room(False, 4, 12))


def shortened(text: str, most_words: int) -> str:
    words = printable(text, 12 * most_words).split()
    return " ".join(words[:most_words]) + "…" * (len(words) > most_words)
