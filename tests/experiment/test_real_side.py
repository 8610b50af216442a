from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from auditbox.evidence.plan import Plan
from auditbox.experiment import space
from auditbox.experiment.views import views_of
from auditbox.loading import load


def people(count, rows_each, seed):
    random = np.random.default_rng(seed)
    rows = count * rows_each
    return pd.DataFrame(
        {
            "person": np.repeat(np.arange(count) + seed * 10_000, rows_each),
            "kind": random.choice(list("abc"), rows),
            "steps": random.integers(4, size=rows) * 1.5,
            # A third of the rows have twins, and so tie.
            "amount": np.where(random.random(rows) < 1 / 3, 0, random.gamma(2, 100, rows).round(2)),
        }
    )


def neighbours(train, holdout, release, seed, real_sides, monkeypatch):
    """With how many rows were searched for."""
    plan, asked, search = Plan().amended(person="person"), [], space.nearest
    view = (
        views_of(load(train=train, holdout=holdout, synthetic=release, plan=plan), plan, seed, real_sides).rows[0].view
    )
    with monkeypatch.context() as patch:
        patch.setattr(
            space, "nearest", lambda *given, **more: asked.append(given[1].shape[1]) or search(*given, **more)
        )
        found = space.candidates(view, released=False)
    np.testing.assert_array_equal(found, space.candidates(replace(view, real_side=None), released=False))
    return sum(asked)


@pytest.mark.parametrize("rows_each", [1, 3])
def test_another_audit_of_the_same_people_searches_only_where_rows_tie(rows_each, monkeypatch):
    one, other, real_sides = people(300, rows_each, 1), people(300, rows_each, 2), {}
    assert neighbours(one, other, people(300, rows_each, 3), 0, real_sides, monkeypatch) == 600 * rows_each
    again = neighbours(other, one, people(400, rows_each, 4), 1, real_sides, monkeypatch)
    assert 0 < again < 300 * rows_each


def test_other_people_are_searched_afresh(monkeypatch):
    one, release, real_sides = people(300, 1, 1), people(300, 1, 3), {}
    neighbours(one, people(300, 1, 2), release, 0, real_sides, monkeypatch)
    assert neighbours(one, people(300, 1, 5), release, 0, real_sides, monkeypatch) == 600


def test_the_same_rows_of_other_persons_are_searched_afresh(monkeypatch):
    one, other, release, real_sides = people(100, 3, 1), people(100, 3, 2), people(100, 3, 3), {}
    neighbours(one, other, release, 0, real_sides, monkeypatch)
    assert neighbours(one.assign(person=np.roll(one.person, 1)), other, release, 0, real_sides, monkeypatch) == 600


def test_fewer_people_than_neighbours(monkeypatch):
    one, other, real_sides = people(5, 4, 1), people(5, 1, 2), {}
    for seed in (0, 1):
        neighbours(one.iloc[::2], other, people(30, 2, 3), seed, real_sides, monkeypatch)
