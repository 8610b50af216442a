import pytest

from auditbox.errors import InputError
from auditbox.judging import BUILT_IN, holdout_needed, load_policy


@pytest.fixture
def edited(tmp_path):
    def write(old, new, name="ours"):
        source = load_policy().source.decode().replace('id = "named-recipient"', f'id = "{name}"')
        assert old in source
        (tmp_path / "policy.toml").write_text(source.replace(old, new, 1))
        return tmp_path / "policy.toml"

    return write


def test_the_built_in_policies_hold_the_published_defaults():
    policies = [load_policy(name) for name in BUILT_IN]
    for rule in ("singling_out", "linkability", "inference", "membership", "reencoding"):
        assert [getattr(policy, rule).limit for policy in policies] == [0.2, 0.1, 0.05]
    for rule in ("inference_excess", "membership_tpr_at_1pct_fpr"):
        assert [getattr(policy, rule).limit for policy in policies] == [0.1, 0.05, 0.02]
    assert [policy.membership_tpr_at_0_1pct_fpr.limit for policy in policies] == [0.02, 0.01, 0.005]
    assert [policy.copies.printed() for policy in policies] == [
        "0.1% or 100 people, and at least 10",
        "10 people",
        "0 people",
    ]
    assert [policy.holdout.least_provenance for policy in policies] == ["declared", "declared", "recorded"]
    assert all("product default" in rule.reason for policy in policies for rule in policy.used().rules)


def test_the_users_own_file_is_read(edited):
    policy = load_policy(edited("limit = 0.10", "limit = 0.07"))
    assert (policy.id, policy.singling_out.limit) == ("ours", 0.07)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[linkability]", "[linkabilty]", "did you mean 'linkability'"),
        ("limit = 0.10", "limt = 0.10", "'singling_out.limt'; did you mean 'limit'"),
        ("limit = 0.10", "limit = 10", "singling_out.limit"),
        ("limit = 0.10", "limit = nan", "singling_out.limit"),
        ("limit = 0.10", "limit = 0,10", "not valid TOML"),
        ("people = 10", "", "give 'people', 'share' or both"),
        ('"declared"', '"unattested"', "holdout.least_provenance"),
    ],
)
def test_a_mistake_is_named(edited, old, new, message):
    with pytest.raises(InputError, match=message):
        load_policy(edited(old, new))


def test_other_limits_cannot_borrow_a_built_in_name(edited):
    with pytest.raises(InputError, match="an id of its own"):
        load_policy(edited("limit = 0.10", "limit = 0.90", name="named-recipient"))


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(InputError, match="internal, named-recipient, public-release"):
        load_policy("public")


def test_a_stricter_policy_needs_a_larger_holdout_and_a_small_table_has_none():
    sizes = [holdout_needed(load_policy(name), 100_000) for name in BUILT_IN]
    assert sizes[0] < sizes[1] < sizes[2]
    assert holdout_needed(load_policy(), 500) is None
