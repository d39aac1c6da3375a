import pytest

from tests.ui.viewer.room import Room


@pytest.fixture
def room(qtbot, tmp_path):
    made = Room(qtbot, tmp_path)
    yield made
    made.viewer.shutdown()
