import pytest

from auditbox.data.formats import reading
from auditbox.evidence.plan import Plan


@pytest.fixture
def read():
    def read(source, **plan):
        return reading.read(source, reading.origin_of(source, "train", Plan(**plan), None))

    return read


@pytest.fixture
def contents():
    """A table's cells, by column."""
    return lambda table: {c.header: [c.cells.at(row) for row in range(table.rows)] for c in table.columns}
