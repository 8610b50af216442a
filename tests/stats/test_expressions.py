"""A plan's conditions on labels."""

import numpy as np
import pytest

from auditbox.errors import InputError
from auditbox.evidence.expressions import parse_rule
from auditbox.stats.expressions import Values, breaks, check_labels

COLUMNS = {"stage": Values(np.array([0.0, 1, 2]), ["1", "2", "unknown"]), "age": Values(np.array([30.0, 40, 50]))}


@pytest.mark.parametrize("rule", ["stage != 3 or age < 0", "3 != stage", "stage != '3'"])
def test_a_number_that_is_none_of_the_labels_is_refused_like_a_misspelt_label(rule):
    with pytest.raises(InputError, match="a label that no file has"):
        check_labels(parse_rule(rule), COLUMNS)


@pytest.mark.parametrize(("rule", "broken"), [("stage != 2.0", [False, True, False]), ("age != 3", [False] * 3)])
def test_a_number_may_stand_for_a_label_and_a_numeric_column_need_not_hold_it(rule, broken):
    check_labels(parse_rule(rule), COLUMNS)
    assert breaks(parse_rule(rule), COLUMNS).tolist() == broken


def test_a_row_that_cannot_be_calculated_with_breaks_a_rule_and_one_that_lacks_a_value_does_not():
    columns = {"cost": Values(np.array([10.0, 10, 10])), "days": Values(np.array([2, 0, np.nan]))}
    assert breaks(parse_rule("cost / days < 100"), columns).tolist() == [False, True, False]
    assert not breaks(parse_rule("days == 0 or cost / days < 100"), columns).any()
