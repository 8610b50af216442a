"""A copy in other units, on other days or on another clock is still a copy, and nothing else is moved."""

import numpy as np
import pandas as pd
import pytest

UNITS = [
    ("weight", lambda kg: (kg * 2.20462).round(1)),
    ("weight", lambda kg: kg * 1000),
    ("height", lambda cm: (cm / 2.54).round(1)),
    ("height", lambda cm: cm / 100),
    ("fever", lambda celsius: (celsius * 1.8 + 32).round(1)),
    ("income", lambda pounds: (pounds * 1.173).round(2)),
    ("income", lambda pounds: (pounds / 12).astype("float32")),
    ("male", lambda male: male + 1),
    ("male", lambda male: 2 - male),
    ("postcode", lambda code: "Z-" + code.astype(str)),
]
CLOCKS = [
    ("born", lambda day: day + pd.Timedelta(days=30)),
    ("born", lambda day: day - pd.Timedelta(days=3000)),
    ("born", lambda day: (day - pd.Timestamp("1582-10-14").as_unit("s")).dt.total_seconds()),
    ("born", lambda day: (day - pd.Timestamp("1987-03-05")).dt.days),
    ("born", lambda day: day.dt.tz_localize("Etc/GMT-2")),
    ("seen", lambda time: time + pd.Timedelta(days=17)),
    ("seen", lambda time: time + pd.DateOffset(years=2)),
    ("born", lambda day: day - pd.DateOffset(years=1)),
    ("born", lambda day: day + pd.DateOffset(months=2)),
    ("seen", lambda time: time.dt.floor("min")),
    ("seen", lambda time: time.dt.round("min")),
    ("seen", lambda time: time.dt.floor("D")),
    ("seen", lambda time: time.dt.tz_localize("Etc/GMT+5")),
    ("seen", lambda time: time.dt.floor("min").dt.tz_localize("Asia/Kolkata")),
    ("seen", lambda time: time.dt.tz_localize("Europe/Berlin", ambiguous=True, nonexistent="shift_forward")),
]


@pytest.mark.parametrize("copied", [2000, 100])
@pytest.mark.parametrize(("name", "convert"), UNITS + CLOCKS)
def test_converted_copies_meet_their_originals(clinic, name, convert, copied):
    release = clinic.release(copied)
    study = clinic.load(release.assign(**{name: convert(release[name])}))
    assert clinic.agreeing(study, name, copied) >= 0.97  # the ends of months cannot all be told apart
    assert set(clinic.notes(study)) <= {name}


@pytest.mark.parametrize("convert", [lambda kg: (kg * 2.20462).round(), lambda kg: (1000 - kg * 0.37).round(1)])
def test_a_copy_in_coarser_units_keeps_the_real_values_too(clinic, convert):
    study = clinic.load(clinic.train.assign(weight=convert(clinic.train.weight)))
    assert clinic.agreeing(study, "weight", 2000) >= 0.97
    assert [column.name for column in study.tables[0].columns if column.mapped_back] == ["weight"]
    (original,) = study.tables[0].originals.values()
    assert np.array_equal(original.column.values[original.train], clinic.train.weight)


def test_numbers_moved_by_a_secret_amount_are_moved_back_exactly(clinic):
    for seed, rows in enumerate((clinic.train, clinic.holdout, clinic.others)):
        rows["north"] = np.random.default_rng(seed).normal(52, 0.2, len(rows)).round(5)
    release = clinic.release(300, ["north"])
    assert clinic.agreeing(clinic.load(release.assign(north=release.north + 0.07321)), "north", 300) == 1


def test_a_few_moved_birth_dates_are_found_by_the_postcodes_beside_them(clinic):
    release = clinic.release(40, ["born", "postcode"])
    assert clinic.agreeing(clinic.load(release.assign(born=release.born + pd.Timedelta(days=9))), "born", 40) == 1


def test_dates_that_are_months_in_every_file_are_left_as_they_are(clinic):
    for rows in (clinic.train, clinic.holdout, clinic.others):
        rows["born"] = (
            rows.born.to_numpy().astype("datetime64[M]") + rows.income.to_numpy().astype(int) // 100
        ).astype("M8[s]")
    clinic.train = clinic.train[:100]
    assert "born" not in clinic.notes(clinic.load(clinic.others[:100]))


@pytest.mark.parametrize("seed", range(3, 8))
def test_other_people_are_left_as_they_are(clinic, seed):
    assert not clinic.notes(clinic.load(clinic.sample(seed)))


@pytest.mark.parametrize(
    "misjudge",
    [
        lambda rows: rows.assign(age=rows.age + 6, weight=(rows.weight * 1.1).round(1)),
        lambda rows: rows.assign(weight=(rows.weight * 2.20462).round(1), born=rows.born + pd.Timedelta(days=15000)),
    ],
)
def test_copies_among_rows_that_the_generator_misjudged_stay_copies(clinic, misjudge):
    study = clinic.load(pd.concat([clinic.train[:30], misjudge(clinic.others[30:])]))
    assert all(clinic.agreeing(study, name, 30) == 1 for name in clinic.train)
