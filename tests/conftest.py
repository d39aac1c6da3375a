import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own database."""
    folder = tmp_path_factory.mktemp("workstation") / "home"
    monkeypatch.setenv("WORKSTATION_HOME", str(folder))
    return folder


@pytest.fixture
def real_data():
    folder = Path(os.environ.get("WORKSTATION_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets; set WORKSTATION_DATA")
    return folder
