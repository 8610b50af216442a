import re

import numpy as np

from auditbox.kernels import text

RANDOM = np.random.default_rng(0)
TEXTS = ["".join(RANDOM.choice(list("ab é00179 -.@"), size)) for size in RANDOM.integers(14, size=500)]


def test_tokens_are_the_runs_of_letters_and_of_digits():
    found, wanted = text.tokens(TEXTS), [re.findall(r"[0-9]+|[abé]+", one) for one in TEXTS]
    flat = [token for tokens in wanted for token in tokens]
    assert np.diff(found.starts).tolist() == list(map(len, wanted))
    assert [found.text[a:b].tobytes().decode() for a, b in zip(found.places, found.places[1:], strict=False)] == flat
    assert found.digits.tolist() == [token.isdigit() for token in flat]
    meanings = [token.lstrip("0") for token in flat]
    assert len(set(zip(found.keys, meanings, strict=True))) == len(set(meanings)) == len(set(found.keys))


def test_spans_have_the_same_key_when_they_have_the_same_characters():
    found = text.tokens(["ab-12", "a b 1 2", "ab13"])
    ends = found.places[found.starts]
    first, second, third = text.span_keys(found.text, ends[:-1], ends[1:])
    assert first == second != third


def test_a_long_number_keeps_its_last_digits_and_its_size():
    numbers = ["0", "007", "9" * 18, "1234567890" * 3]
    found = text.tokens(numbers)
    tails, sizes = text.span_numbers(found.text, found.places[:-1], found.places[1:])
    assert tails.tolist() == [int(number[-text.DIGITS :]) for number in numbers]
    assert np.allclose(sizes, list(map(float, numbers)))


def test_the_rarest_keys_are_distinct_and_in_order():
    keys, counts = RANDOM.integers(1, 12, 900).astype(np.uint64), RANDOM.integers(4, size=12, dtype=np.int32)
    starts = np.r_[0, np.sort(RANDOM.integers(900, size=99)), 900]
    for row, own in zip(text.rarest(keys, counts[keys], starts, 3), np.split(keys, starts[1:-1]), strict=True):
        wanted = sorted({key for key in own.tolist() if counts[key]}, key=lambda key: (counts[key], key))
        assert row.tolist() == [*wanted, 0, 0, 0][:3]
