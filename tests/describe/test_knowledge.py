import numpy as np

from auditbox.describe import knowledge as curve
from auditbox.describe.knowledge import knowledge

ROLES = {"sex": {"role": "quasi-identifier"}, "town": {"role": "quasi-identifier"}, "age": {"role": "sensitive"}}


def test_a_copy_gives_away_more_as_the_attacker_knows_more(people, staged):
    train = people(1000, 1, missing=0)
    found = knowledge(staged(train, train, people(1000, 2, missing=0), columns=ROLES)[0])
    assert found.order == ("town", "sex", "pay", "age")
    one, declared, everything = found.steps
    assert [step.known for step in found.steps] == [1, 2, 4]
    assert one.linkability is None
    assert declared.inference.risk.high < 0.1 < 0.9 < everything.inference.risk.low
    assert declared.membership_auc.high < 0.55 < 0.99 < everything.membership_auc.low
    assert declared.linkability.risk.high < 0.5 < everything.linkability.risk.low
    assert everything.secret == "age"


def test_an_unrelated_sample_shows_nothing_at_any_step(people, staged):
    for step in knowledge(staged(people(1000, 1), people(1000, 2), people(1000, 3))[0]).steps:
        assert step.inference.risk.low <= 0
        assert step.membership_auc.low <= 0.5


def test_values_copied_into_other_rows_give_members_away(people, staged):
    train = people(1500, 1, missing=0)
    release = people(1500, 2, missing=0).assign(pay=np.random.default_rng(0).permutation(train.pay))
    assert knowledge(staged(train, release, people(1500, 3, missing=0))[0]).steps[-1].membership_auc.low > 0.9


def test_the_sample_is_capped_and_keeps_people_whole(people, staged, monkeypatch):
    monkeypatch.setattr(curve, "SAMPLE_ROWS", 100)
    train, holdout = (people(600, seed).assign(who=np.arange(600) // 3 + 1000 * seed) for seed in (1, 2))
    found = knowledge(staged(train, people(600, 3), holdout, columns={"who": {"role": "person"}})[0])
    assert found.member_people == found.holdout_people == 34
