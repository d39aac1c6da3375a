import pytest

from workstation.records.database import Database


@pytest.fixture
def db(home):
    with Database(home) as database:
        yield database
