import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from auditbox.data.cells import Cells

NUMBERS = st.sampled_from([np.nan, -1.5, 0.0, 1.0, 2.0, 1e9])


@given(st.lists(NUMBERS), st.lists(st.tuples(st.text("aBé1", max_size=2), NUMBERS)), st.booleans())
def test_rewriting_keeps_each_rows_value_and_sorts_the_distinct_ones(numbers, words, parse):
    values = [np.nan, *numbers, *(number if parse and not np.isnan(number) else word for word, number in words)]
    given = Cells(np.array(numbers), [word for word, _ in words], np.arange(len(values), dtype=np.int32))
    cells = given.rewritten(parsed=np.array([number for _, number in words]) if parse else None)
    wanted = [None if value == "" or value is np.nan else value for value in values]
    assert [cells.at(row) for row in range(len(values))] == wanted
    assert cells.numbers.tolist() == sorted({value for value in wanted if isinstance(value, float)})
    assert cells.words == sorted({value for value in wanted if isinstance(value, str)})
