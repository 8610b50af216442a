import logging

import numpy as np
import pandas as pd
import pytest

import auditbox
from auditbox.data.formats.writing import selected
from auditbox.data.linked.sources import read_source
from auditbox.errors import InputError, NotRepaired
from auditbox.evidence.plan import Plan
from auditbox.evidence.repair import Recipe
from auditbox.repairing import search
from auditbox.repairing.auditor import Loaded
from auditbox.repairing.reruns import Shadows
from auditbox.repairing.steps.drawing import Model

STATEMENT = "Cut at random before generation."


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    real = search.repair
    monkeypatch.setattr(search, "repair", lambda *given: real(*given, random=np.random.default_rng(0)))


@pytest.fixture(scope="module")
def repair(hospital):
    def run(release, train=hospital.train, holdout=hospital.holdout, **options):
        options.setdefault("holdout_statement", STATEMENT)
        return auditbox.repair(train=train, holdout=holdout, synthetic=release, **options)

    return run


def test_copies_are_repaired_and_pass_against_a_holdout_that_the_repair_never_saw(hospital, repair, audit, caplog):
    from auditbox.controls.hospital import patients

    release = pd.concat([hospital.train[:1500], hospital.ideal[:1500]], ignore_index=True)
    with caplog.at_level(logging.INFO, "auditbox"):
        repaired = repair(release)
    assert "Membership advantage" in caplog.text
    assert repaired.dtypes.equals(release.dtypes)
    found = audit(hospital.train, patients(3000, 4), repaired)
    assert {each.outcome for _, each in found.findings.items()} <= {"within_limit", "not_applicable"}
    assert found.usefulness.accuracy > found.usefulness.real_sample_accuracy - 0.02


def test_leaked_identifiers_are_replaced_and_nothing_else_changes(hospital, repair):
    train, holdout, release = (
        table.assign(email=[f"{name}{row * 7919}@clinic.test" for row in range(len(table))])
        for name, table in (("a", hospital.train), ("b", hospital.holdout), ("a", hospital.ideal))
    )
    repaired = repair(release, train, holdout)  # it has no lean: only the leak shows that the holdout was unseen
    assert not repaired.email.isin(train.email).any()
    rows = [sorted(map(str, each.drop(columns="email").itertuples(index=False))) for each in (repaired, release)]
    assert rows[0] == rows[1]


def test_a_release_within_limits_comes_back_unchanged(hospital, repair):
    pd.testing.assert_frame_equal(repair(hospital.ideal, plan={"generator": {"kind": "artificial"}}), hospital.ideal)


def test_a_re_encoding_is_refused(repair):
    random = np.random.default_rng(0)
    real = pd.DataFrame(random.gamma(2, size=(1600, 5)) @ random.random((5, 5)), columns=list("abcde"))
    train = real[:800]
    turned = pd.DataFrame(train.to_numpy() @ np.linalg.qr(random.normal(size=(5, 5)))[0], columns=train.columns)
    with pytest.raises(NotRepaired, match="re-encoding"):
        repair(turned.sample(frac=1, random_state=0), train, real[800:])


def test_a_holdout_that_cannot_carry_a_pass_is_refused_before_any_recipe(hospital, repair, monkeypatch):
    monkeypatch.delattr(search, "Model")
    with pytest.raises(NotRepaired, match="No change to the release can make it pass"):
        repair(hospital.train[:1500], holdout_statement=None)
    with pytest.raises(NotRepaired, match="no control group"):
        repair(pd.concat([hospital.train, hospital.holdout]))
    with pytest.raises(InputError, match="both train and holdout"):
        repair(hospital.ideal, holdout=None)


def test_a_leak_in_protected_columns_is_not_repaired(hospital, repair):
    small = hospital.train[:600]
    plan = {"columns": {name: {"protect": True} for name in small}}
    with pytest.raises(NotRepaired, match="The plan protects"):
        repair(small, small, hospital.holdout[:600], plan=plan)


def test_a_repair_that_leaves_only_shuffled_columns_is_refused(hospital, repair, monkeypatch):
    monkeypatch.setattr(search, "LADDER", [Recipe(size=5000, least_z=1000, every_moment=False)])
    with pytest.raises(NotRepaired, match="little better than shuffled"):
        repair(hospital.train)


def test_real_names_outside_the_cells_are_left_behind_and_no_cell_changes(hospital, repair, caplog):
    train, holdout, release = (
        table.assign(email=[f"{name}{row * 7919}@clinic.test" for row in range(len(table))])
        for name, table in (("a", hospital.train), ("b", hospital.holdout), ("c", hospital.ideal))
    )
    hiding = release.assign(email=pd.Categorical(release.email, [*release.email, *train.email]))
    with caplog.at_level(logging.INFO, "auditbox"):
        repaired = repair(hiding, train, holdout, plan={"generator": {"kind": "artificial"}})
    assert "Left behind: labels that no row uses" in caplog.text
    assert repaired.astype({"email": release.email.dtype}).equals(release)
    assert len(repaired.email.cat.categories) == len(release)


def test_nothing_is_written_if_a_rule_or_an_analysis_cannot_be_kept(hospital, repair, monkeypatch):
    train, holdout = hospital.train[:600], hospital.holdout[:600]
    monkeypatch.setattr(search, "LADDER", search.LADDER[4:5])
    with pytest.raises(NotRepaired, match="no rows were found that keep what holds in “age”"):
        repair(train, train, holdout, plan={"rules": ["age > 500"]})
    # The rule leaves only the old, and so cannot be squared with the mean age.
    with pytest.raises(NotRepaired, match="keeps analysis 1"):
        repair(
            train, train, holdout, plan={"rules": ["age > 60"], "analyses": [{"model": "mean", "formula": "age ~ 1"}]}
        )


def test_the_shadow_attack_on_the_recipe_finds_the_members_of_a_copy_that_was_repaired_too_gently(
    hospital, monkeypatch
):
    release = hospital.train
    loaded = Loaded.read({"train": release, "holdout": hospital.holdout, "release": release}, (), Plan())
    draft = Model(loaded.layouts(None), search.LADDER[0]).draft(np.random.default_rng(0))
    made = loaded.written(lambda tables, chosen: selected(*tables.values(), *chosen.values()), draft.tables)
    measured = auditbox.measure(train=release, holdout=hospital.holdout, synthetic=made, only="membership").measurements
    shadows = Shadows(loaded.files, loaded.study, loaded.plan, 0)
    added = shadows.added_to(measured, search.LADDER[0], read_source(made, "release", loaded.plan, None))
    found = {m.attack: m.value for m in reversed(added.measures) if m.quantity == "advantage"}
    assert found["shadow_models"].low > 0.05
    assert added.shadow_models is None, "the generator itself was not run again"

    monkeypatch.setattr("auditbox.repairing.reruns.Model", None)  # another draft of the recipe needs no more reruns
    assert shadows.added_to(measured, search.LADDER[0], read_source(made, "release", loaded.plan, None)) == added


@pytest.mark.parametrize("protect", [False, True])
def test_nothing_is_written_if_an_analysis_rests_on_a_column_that_would_be_emptied(hospital, repair, protect):
    site = np.r_[np.arange(120) % 4, 4 + np.arange(480) % 96]
    train, holdout = (
        each[:600].assign(site=[f"site {n}" for n in site]) for each in (hospital.train, hospital.holdout)
    )
    plan = {"analyses": [{"model": "linear", "formula": "age ~ sex + site"}], "columns": {"sex": {"protect": protect}}}
    with pytest.raises(NotRepaired, match="cannot keep analysis 1"):
        repair(train, train, holdout, plan=plan)
