"""Real identifiers and text that come back in the release, alone or inside a longer cell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from auditbox.data.cells import Cells, fold_all, number_text, spread
from auditbox.data.formats.reading import Part
from auditbox.data.model import Identifier
from auditbox.data.roles import is_counter
from auditbox.data.values.coding import code
from auditbox.data.values.fields import Field

_TOKEN = re.compile(r"\w+(?:[@.'+-]\w+)*")
_SEVERAL_TOKENS = re.compile(r"[\s:<,;(=/]")
_LONG_NUMBER = re.compile(r"[0-9]{16,22}")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
_NAME = re.compile(r"\b(?=([A-ZÀ-ÞĀ-ŽΑ-ΩА-Я][^\W\d_]+ [A-ZÀ-ÞĀ-ŽΑ-ΩА-Я][^\W\d_]+))")
_SENTENCE_TOKENS = 4
_TELLING_CHARACTERS = 5
"""Shorter pieces turn up in any text."""

Piece = tuple[str, ...]


def identifiers(fields: Sequence[Field]) -> list[tuple[Field, Identifier]]:
    """Each released column that has to be searched, with the real column that it is searched for."""
    sources = [f for f in fields if "train" in f.cells and f.role in ("identifier", "person", "free-text")]
    found = [(source, _searched(source, source)) for source in sources if "release" in source.cells]
    for target in fields:
        if "release" in target.cells and ("train" not in target.cells or target.role == "free-text"):
            for source in sources:
                if source is not target and _may_hold(target, source):
                    identifier = _searched(target, source)
                    if _overlaps(identifier):
                        target.note(f"holds values of the real column {source.name!r}")
                        found.append((target, identifier))
    return found


def _may_hold(target: Field, source: Field) -> bool:
    release = target.cells["release"]
    if target.kind == "category":
        return True
    # Any small number is some row's number, so numbers are taken for a renamed key only if they look like one.
    keyed = target.role == "identifier" or release.distinct > 0.9 * release.filled
    fresh = is_counter(release, slack=1) and release.numbers[0] <= 1 and "release" in source.cells
    return target.kind == "number" and keyed and not fresh and (not source.is_index or target.role == "identifier")


def _overlaps(identifier: Identifier) -> bool:
    real = np.concatenate([identifier.train, identifier.holdout if identifier.holdout is not None else []])
    return bool(np.isin(identifier.release[identifier.release > 0], real).any())


def _searched(target: Field, source: Field) -> Identifier:
    cells: dict[Part, Cells] = {part: cells for part, cells in source.cells.items() if part != "release"}
    release = _with_lost_digits(target.cells["release"], source)
    holders = _holders(source) if _needs_search(release, source) else {}
    echoes = _echoes(release, source, holders) if holders else {}
    echoed = [False] * (1 + len(release.numbers)) + [word in echoes for word in release.words] if echoes else None
    coded = code(source, cells | {"release": release.relabelled(echoes)})
    labels = coded.labels
    return Identifier(
        column=replace(coded.column, name=target.name),
        free_text="free-text" in (target.role, source.role),
        train=coded.codes["train"],
        release=coded.codes["release"],
        holdout=coded.codes.get("holdout"),
        labels=["", *(map(number_text, labels.tolist()) if isinstance(labels, np.ndarray) else labels)],
        in_part=None if echoed is None else np.array(echoed)[release.codes],
        piece_twins=sum(len(words) == 2 for words in holders.values()),
    )


def _with_lost_digits(release: Cells, source: Field) -> Cells:
    """A very long number that went through a float or a spreadsheet still names its owner."""
    if not any(map(_LONG_NUMBER.fullmatch, spread(source.first.words))):
        return release
    owners: defaultdict[str, list[str]] = defaultdict(list)
    for word in filter(_LONG_NUMBER.fullmatch, _real_words(source)):
        owners[f"{float(word):.13e}"].append(word)
    release = release.as_words()
    found = {word: owners[f"{float(word):.13e}"] for word in filter(_LONG_NUMBER.fullmatch, release.words)}
    return release.relabelled({word: real[0] for word, real in found.items() if len(real) == 1})


def _needs_search(release: Cells, source: Field) -> bool:
    if not release.words or source.plan.type == "code":
        return False
    return source.role == "free-text" or bool(_SEVERAL_TOKENS.search("\0".join(release.words)))


def _real_words(source: Field) -> set[str]:
    return {word for cells in source.real for word in cells.as_words().words}


def _echoes(release: Cells, source: Field, holders: Mapping[Piece, set[str]]) -> dict[str, str]:
    """For each release cell that is no real value, the one real value that holds its longest telling piece."""
    real = _real_words(source)
    owners = {piece: min(words) for piece, words in holders.items() if len(words) == 1}
    lengths = defaultdict(set)
    for piece in owners:
        lengths[piece[:2]].add(len(piece))
    echoes = {}
    for word in release.words:
        tokens = () if word in real else tuple(_TOKEN.findall(word))
        pieces = [
            piece
            for start in range(len(tokens))
            for length in (1, *lengths.get(tokens[start : start + 2], ()))
            if (piece := tokens[start : start + length]) in owners
        ]
        if pieces:
            echoes[word] = owners[max(pieces, key=lambda piece: sum(map(len, piece)))]
    return echoes


def _holders(source: Field) -> dict[Piece, set[str]]:
    """The real values that hold each telling piece. The training file and the holdout are treated alike."""
    real = _real_words(source)
    holders: defaultdict[Piece, set[str]] = defaultdict(set)
    for word in real:
        holders[tuple(_TOKEN.findall(word))].add(word)
    if source.role == "free-text":
        for part, reading in source.readings.items():
            texts = reading.raw.cells.words if part != "release" else []
            for text, word in zip(texts, fold_all(texts), strict=True):
                for piece in _pieces(text) if word in real else ():
                    holders[piece].add(word)
    return {piece: words for piece, words in holders.items() if sum(map(len, piece)) >= _TELLING_CHARACTERS}


def _pieces(text: str) -> Iterator[Piece]:
    """The sentences, capitalised names, e-mail addresses and long numbers in a text."""
    for sentence in fold_all(_SENTENCE_END.split(text)):
        tokens = tuple(_TOKEN.findall(sentence))
        if len(tokens) >= _SENTENCE_TOKENS:
            yield tokens
        yield from ((token,) for token in tokens if "@" in token or (len(token) > 6 and token[-4:].isdigit()))
    yield from (tuple(name.split()) for name in fold_all(_NAME.findall(text)))
