from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from auditbox.controls.linked import hospital
from auditbox.data.linked.linking import fingerprints, link
from auditbox.data.linked.sources import read_source
from auditbox.data.linked.times import proposed_time
from auditbox.data.linked.unlinked import questions
from auditbox.data.propose import propose_plan
from auditbox.errors import InputError
from auditbox.evidence.plan import Plan
from auditbox.evidence.toml import parse_toml
from auditbox.loading import load


def linked(source, person=None, **plan):
    plan = Plan(**plan).amended(person=person)
    return {table.name: table for table in link({"real": read_source(source, "real", plan, None)}, plan)}


def study(train, holdout, release, **plan):
    return load(train=train, holdout=holdout, synthetic=release, plan=Plan(**plan).amended(person="patient_id"))


def links(table):
    return {", ".join(link.columns): link.parent.name for link in table.links}


def notes(table):
    return [(note.code.removeprefix("linked."), note.args.get("rows")) for note in table.notes]


@pytest.fixture
def tables():
    return hospital(120, 1)


@pytest.fixture
def sides():
    return [hospital(120, seed, 1000 * seed) for seed in (1, 2, 3)]


@pytest.mark.parametrize("person", ["patient_id", "patients.patient_id", None])
def test_links_are_followed_to_any_depth(tables, person):
    found = linked(tables, person)
    assert links(found["prescriptions"]) == {"stay_id": "stays", "drug_id": "drugs"}
    assert [found[name].kind for name in tables] == ["people", "people", "people", "lookup"]
    assert proposed_time(found["stays"]) == "admitted"
    whose = tables["prescriptions"].merge(tables["stays"], how="left").patient_id
    assert np.array_equal(found["prescriptions"].people["real"], whose - 1)


def test_an_id_in_every_table_is_the_person_in_only_one(tables):
    own = {"patients": "patient_id", "stays": "stay_id", "drugs": "drug_id"}
    found = linked({name: table.rename(columns={own.get(name): "id"}) for name, table in tables.items()}, "id")
    assert {name: table.person for name, table in found.items() if table.person} == {
        "patients": ("id",),
        "stays": ("patient_id",),
    }
    assert np.array_equal(found["prescriptions"].people["real"], linked(tables)["prescriptions"].people["real"])


def test_keys_match_however_they_were_saved(tables):
    padded = tables["stays"].assign(patient_id=tables["stays"].patient_id.map("{:05}".format))
    assert np.array_equal(linked(tables | {"stays": padded})["stays"].people["real"], tables["stays"].patient_id - 1)


def test_keys_that_never_meet_are_refused(tables):
    lettered = tables["stays"].assign(patient_id=tables["stays"].patient_id.map("P{}".format))
    with pytest.raises(InputError, match="write the keys in the same way"):
        linked(tables | {"stays": lettered}, "patient_id")


def test_orphans_are_kept_counted_and_grouped_by_their_key(tables):
    extra = pd.DataFrame({"stay_id": [9001, 9001, 9002, None], "drug_id": 1, "dose_mg": 5})
    found = linked(tables | {"prescriptions": pd.concat([tables["prescriptions"], extra])})["prescriptions"]
    assert notes(found) == [("nameless", 1), ("orphans", 3)]
    first, second, *others = found.people["real"][-4:].tolist()
    assert first == second
    assert len({first, *others} - set(range(120))) == 3


def test_a_repeated_key_is_noted_unless_it_hides_whose_a_row_is(tables):
    stays = tables["stays"]
    again = stays[stays.stay_id == tables["prescriptions"].stay_id[0]]
    assert notes(linked(tables | {"stays": pd.concat([stays, again])})["stays"]) == [("repeated_keys", 1)]
    with pytest.raises(InputError, match="belongs to different people"):
        linked(tables | {"stays": pd.concat([stays, again.assign(patient_id=120)])})


def test_a_cycle_of_links_is_refused(tables):
    cycle = {
        "patients": {"key": "patient_id", "links": {"age": "stays"}},
        "stays": {"key": "stay_id", "links": {"patient_id": "patients"}},
    }
    with pytest.raises(InputError, match="cycle"):
        linked(tables, tables=cycle)


def test_a_table_that_few_people_share_is_no_lookup(tables):
    homes = pd.DataFrame({"home_id": range(60), "rooms": np.arange(60) % 7})
    tables |= {"homes": homes, "patients": tables["patients"].assign(home_id=np.arange(120) // 2)}
    by_patient = linked(tables, "patient_id")
    assert by_patient["homes"].kind == "people"
    assert len(np.unique(by_patient["patients"].people["real"])) == 60
    by_home = linked(tables, "home_id")
    assert by_home["prescriptions"].people["real"].max() < 60
    assert not list(questions(by_home.values()))


def test_each_table_has_a_stated_fate(sides):
    train, holdout, release = sides
    del release["prescriptions"]
    loaded = study(train, holdout, release | {"staff": pd.DataFrame({"grade": [1, 2, 3]})})
    assert {table.name: table.status for table in loaded.intake.tables} == {
        "patients": "attacked",
        "stays": "attacked",
        "prescriptions": "not_released",
        "drugs": "lookup",
        "staff": "untested",
    }
    assert {column.name for column in loaded.tables[1].columns} == {"stays.admitted", "stays.diagnosis", "stays.nights"}


def test_a_lookup_table_that_gained_a_column_is_untested(sides):
    sides[2]["drugs"]["last_given_to"] = range(40)
    assert {table.name: table.status for table in study(*sides).intake.tables}["drugs"] == "untested"


def test_a_table_missing_from_the_holdout_is_refused(sides):
    del sides[1]["stays"]
    with pytest.raises(InputError, match="holdout lacks the table 'stays'"):
        study(*sides)


def test_a_lookup_table_that_was_made_anew_is_attacked_through_its_link(sides):
    train, holdout, release = sides
    for name in ("drugs", "prescriptions"):
        release[name] = release[name].assign(drug_id=500 - release[name].drug_id)
    columns = {column.name for column in study(train, holdout, release).tables[-1].columns}
    assert columns == {"prescriptions.dose_mg", "prescriptions.drug_id.class"}


def test_settings_reach_one_table_or_all_and_a_wrong_name_is_refused(sides):
    plan = {"columns": {"stays.diagnosis": {"role": "sensitive", "alias": "A"}}, "tables": {"stays": {"alias": "B"}}}
    assert [c.name for t in study(*sides, **plan).tables for c in t.columns if c.sensitive] == ["B.A"]
    with pytest.raises(InputError, match=r"did you mean 'stays\.diagnosis'"):
        study(*sides, columns={"stay.diagnosis": {"role": "sensitive"}})


def test_a_source_has_one_fingerprint_however_it_is_saved(sides, tmp_path):
    for name, table in sides[0].items():
        table.iloc[::-1].to_csv(tmp_path / f"{name}.csv", index=False)
    own = study(*sides).fingerprints["train"]
    assert (
        study(tmp_path, *sides[1:]).fingerprints["train"] == own == fingerprints([*linked(sides[0]).values()])["real"]
    )
    sides[0]["stays"].loc[0, "patient_id"] += 1
    assert study(*sides).fingerprints["train"] != own


def test_the_proposed_plan_states_the_links_and_loads_the_same(sides):
    train, holdout, release = sides
    plan = parse_toml(propose_plan(train=train, synthetic=release, plan=Plan()).text.encode(), Plan, "The plan")
    assert plan.tables["stays"].model_dump(exclude_defaults=True) == {
        "key": "stay_id",
        "links": {"patient_id": "patients"},
        "time": "admitted",
    }
    assert plan.tables["drugs"].lookup
    loaded = load(train=train, holdout=holdout, synthetic=release, plan=plan.amended(person="patient_id"))
    assert np.array_equal(loaded.tables[-1].train.person, study(*sides).tables[-1].train.person)


@pytest.mark.parametrize(("written", "is_refused"), [("{}", False), ("P{}", True)])
def test_a_sparse_table_may_have_rows_only_in_the_holdout(sides, written, is_refused):
    for side, rows in zip(sides, (0, 3, 3), strict=True):
        side["deaths"] = side["patients"][["patient_id"]][:rows].assign(day=np.arange(rows))
        side["deaths"]["patient_id"] = side["deaths"].patient_id.map(written.format)
    with pytest.raises(InputError, match="No value of") if is_refused else nullcontext():
        assert "deaths" in {table.name for table in study(*sides).intake.tables}
