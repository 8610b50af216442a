import tomllib

import numpy as np
import pandas as pd
import pytest

from auditbox.controls.copula import gaussian_copula
from auditbox.controls.encoders import Parabolas, encode
from auditbox.controls.frames import numbers, shuffled, with_numbers
from auditbox.controls.leaks import with_copies
from auditbox.experiment.result import Result
from auditbox.experiment.setup import set_up
from auditbox.findings.reencoding import assess as reencoding
from auditbox.findings.reencoding import plants
from auditbox.findings.reencoding.decoders import affine, alignment, parabolas, polynomials, ranks
from tests.findings.reencoding.audits import HOLDOUT, NUMBERS, TRAIN, UNRELATED, audit, tables_of

STRICT = "error::RuntimeWarning:auditbox.(attacks|risk|kernels).*"
ENCODED = encode(TRAIN, Parabolas.around(TRAIN, "age"), seed=1)


def natural(kind, n, random):
    """Aligned whose own structure looks like an encoding."""
    x, group = random.normal(size=n), random.integers(n // 8 + 1, size=n)
    labels = [f"g{g}" for g in group]
    columns = {
        "one number": lambda: {"x": x},
        "no number": lambda: {f"c{c}": [f"v{v}" for v in random.zipf(1.8, n) % 9] for c in range(4)},
        "low variety": lambda: {f"c{c}": random.integers(4, size=n) for c in range(3)},
        "one curve": lambda: {"x": x, "y": 2 * x + 1, "z": x**3 - x, "g": labels},
        "a curve per group": lambda: {"x": x, "y": np.sin(group) * x, "z": np.cos(group) * x * x, "g": labels},
        "mostly missing": lambda: {
            f"c{c}": np.where(random.random(n) < 0.05, random.random(n), np.nan) for c in range(20)
        },
        "mostly zero": lambda: {f"c{c}": (random.random(n) < 0.1) * random.random(n).round(2) for c in range(6)},
        "duplicates": lambda: {f"c{c}": random.normal(size=n)[group**2 % n] for c in range(3)},
        "vast numbers": lambda: {"x": x * 1e98, "y": random.normal(size=n) * 1e-300, "z": random.normal(size=n)},
    }
    return pd.DataFrame(columns[kind]())


KINDS = ["one number", "no number", "low variety", "one curve", "a curve per group", "mostly missing", "mostly zero"]


@pytest.mark.filterwarnings(STRICT)
@pytest.mark.parametrize("kind", [*KINDS, "duplicates", "vast numbers"])
@pytest.mark.parametrize("has_holdout", [True, False])
def test_structure_that_the_real_data_has_too_is_no_leak(kind, has_holdout):
    table = natural(kind, 1500, np.random.default_rng(1))
    train, holdout, release = (table[part::3].sort_values(table.columns[0]) for part in range(3))
    found = audit(release, train, holdout if has_holdout else None)
    assert found.readings.counts
    assert not found.tripped
    assert not found.holdout_seen
    assert all(measure.corrected_low < 0.005 for measure in found.readings.measures)


def test_the_interval_covers_zero_when_nothing_leaks():
    tables = tables_of(UNRELATED[:150], TRAIN[:150], HOLDOUT[:150])
    pooled, covered = np.hstack([tables.train.codes, tables.holdout.codes]), 0
    for seed in range(40):
        tables.train.codes[:], tables.holdout.codes[:] = np.hsplit(
            np.random.default_rng(seed).permutation(pooled, 1), 2
        )
        value = reencoding.assess(set_up(tables, seed)).measures[0].value
        covered += value.low <= 0 <= value.high
    assert covered >= 37


def test_a_sound_generator_and_plain_copies_trip_no_decoder():
    sound = gaussian_copula(TRAIN, 600, seed=1)
    assert audit(sound).advantage.value.low < 0
    assert not audit(with_copies(sound, TRAIN, 0.5, seed=1)).tripped


def test_without_a_holdout_nothing_is_judged():
    assert reencoding.assess(set_up(tables_of(ENCODED, holdout=None), 1)) == Result()


def fired(tables):
    planted = plants.planted(set_up(tables, 1))
    counts = {count.test for count in planted.counts if count.p_value < 0.001}
    return {measure.attack for measure in planted.measures if measure.corrected_low > 0.1}, counts


def test_each_decoder_catches_a_planted_leak_of_its_own():
    tables = tables_of(*(table.assign(key=np.arange(600)) for table in (UNRELATED, TRAIN, HOLDOUT)))
    counts = {"ranks", "affine", "parabolas", "polynomials", "row_order", "identifier"}
    assert fired(tables) == ({"ranks", "parabolas", "polynomials", "segments"}, counts)
    assert fired(tables.without_holdout()) == (set(), counts)


@pytest.mark.parametrize(
    ("decoder", "step", "name"),
    [
        (ranks, "search", "ranks"),
        (affine, "search", "affine"),
        (parabolas, "search", "parabolas"),
        (polynomials, "search", "polynomials"),
        (alignment, "decode", "row_order"),
    ],
)
def test_a_broken_decoder_misses_its_plant_and_no_other_does(monkeypatch, decoder, step, name):
    monkeypatch.setattr(decoder, step, lambda *arguments, **options: None)
    attacks, counts = fired(tables_of(UNRELATED))
    assert name not in attacks
    assert counts == {"ranks", "affine", "parabolas", "polynomials", "row_order"} - {name}


def test_decoders_of_numbers_get_no_plant_in_a_table_of_categories():
    labels = [table.drop(columns=NUMBERS) for table in (UNRELATED, TRAIN, HOLDOUT)]
    planted = plants.planted(set_up(tables_of(*labels), 1))
    assert [measure.attack for measure in planted.measures] == ["ranks"]


@pytest.mark.parametrize(("noise", "share"), [(0, 1), (0, 0.2), (0.02, 1), (0.1, 0.3), (0.3, 1), (0.6, 1)])
@pytest.mark.parametrize("columns", [list(TRAIN), NUMBERS], ids=["all", "numbers"])
def test_copies_exact_or_blurred_are_no_re_encoding(noise, share, columns):
    values, copied = numbers(TRAIN, NUMBERS), int(600 * share)
    values = values + noise * np.nanstd(values, axis=0) * np.random.default_rng(0).normal(size=values.shape)
    release = pd.concat([with_numbers(TRAIN, NUMBERS, values)[:copied], UNRELATED[copied:]])
    found = audit(release[columns], TRAIN[columns], HOLDOUT[columns])
    assert not found.tripped
    assert all(measure.corrected_low < 0.005 for measure in found.readings.measures)
    assert not found.readings.exposures


def test_the_members_who_were_decoded_are_exposed():
    release = pd.concat([encode(TRAIN[:200], Parabolas.around(TRAIN, "age"), seed=1), UNRELATED])
    (exposure,) = audit(release, holdout=None).readings.exposures
    assert np.count_nonzero(exposure.rows < 200) > 180
    assert np.count_nonzero(exposure.rows >= 200) < 5


def test_a_few_encoded_people_show_at_a_low_false_positive_rate():
    measures = audit(pd.concat([ENCODED.head(90), UNRELATED])).readings.measures
    assert (measures[1].standing, measures[1].attack) == ("tripwire", "parabolas")
    assert measures[1].value.estimate > 0.08


@pytest.mark.parametrize("release", [ENCODED, UNRELATED], ids=["encoded", "unrelated"])
def test_the_order_of_rows_and_columns_and_their_names_change_nothing(release):
    def numbers_of(found):
        counts = [(c.test, c.observed, c.expected, c.p_value) for c in found.readings.counts if c.test != "row_order"]
        return found.best.auc, found.best.decoder_aucs, found.advantage.value, counts

    random = np.random.default_rng(0)
    others = (shuffled(table, random).iloc[:, ::-1].add_prefix("x ") for table in (release, TRAIN, HOLDOUT))
    assert numbers_of(audit(*others)) == numbers_of(audit(release))


@pytest.mark.filterwarnings(STRICT)
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_tiny_tables_give_no_confident_number(rows):
    found = audit(
        *(table.drop(columns=["district", "diagnosis"]) for table in (UNRELATED[:rows], TRAIN[:5], HOLDOUT[:5]))
    )
    assert not found.tripped
    assert found.advantage.value.high - found.advantage.value.low > 0.5


def test_people_with_several_rows_count_once():
    def visits(table, first):
        repeated = table.assign(patient=np.arange(600) + first).iloc[np.repeat(np.arange(600), 3)]
        return repeated.assign(weight_kg=repeated.weight_kg + np.tile([0, 0.1, 0.3], 600)).reset_index(drop=True)

    train, holdout = visits(TRAIN, 0), visits(HOLDOUT, 600)
    rows = train.drop(columns="patient")
    found = audit(encode(rows, Parabolas.around(rows, "age"), seed=1), train, holdout, person="patient")
    assert found.advantage.member_people == 600
    assert found.best.auc.estimate > 0.98
    assert 500 < found.tripped["parabolas"].observed <= 600
    assert not audit(UNRELATED, train, holdout, person="patient").tripped


def test_three_hundred_columns_are_searched_within_the_caps():
    random = np.random.default_rng(0)
    train, holdout = (pd.DataFrame(random.normal(size=(200, 300)).round(3)).add_prefix("c") for _ in range(2))
    found = audit(encode(train, Parabolas.around(train, "c217"), seed=1), train, holdout)
    assert found.best.auc.estimate > 0.98
    assert found.best.columns[0] == "c217"
    assert len(found.best.columns) - 1 <= reencoding.SETTINGS["decoder_number_columns"]


def test_the_re_encodings_of_the_corpus_are_caught_and_its_sound_releases_are_not(corpus):
    for case in tomllib.loads((corpus / "cases.toml").read_text())["cases"]:
        exceeds, folder = case.get("verdict") == "exceeds", corpus / case["folder"]
        if "verdict" in case and (case["folder"].startswith("nhanes") or not exceeds):
            found = audit(*(folder / f"{name}.csv.gz" for name in (case["release"], "train", "holdout")))
            assert bool(found.tripped) == exceeds, case
            assert found.best.auc.estimate >= case.get("reencoding_auc", 0), case
            assert exceeds or found.advantage.corrected_low < 0.02, case
            assert not found.holdout_seen, case
