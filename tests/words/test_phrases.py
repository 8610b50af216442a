"""Every code has its words, in one place."""

import re
from collections import Counter
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import auditbox
from auditbox import words


def test_no_code_has_two_phrases():
    topics = (import_module(f"auditbox.words.{topic.name}") for topic in iter_modules(words.__path__))
    codes = Counter(
        code for topic in topics if (own := getattr(topic, "PHRASES", {})) is not words.PHRASES for code in own
    )
    assert [code for code, times in codes.items() if times > 1] == []


def test_every_code_that_is_spelt_out_in_the_source_has_a_phrase():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(auditbox.__file__).parent.rglob("*.py"))
    codes = set(re.findall(r'\b(?:because|phrase)\(\s*"([\w.]+)"', source))
    assert len(codes) > 20
    assert codes - words.PHRASES.keys() == set()
