"""Where the shipped resources and the user's own data live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# The wheel carries resources inside the package; a checkout keeps them beside it.
RESOURCES = (_PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent) / "resources"


def home() -> Path:
    """The folder of the database, archive, local models and settings. It may not exist yet."""
    chosen = os.environ.get("WORKSTATION_HOME")
    return Path(chosen or platformdirs.user_data_dir("breast-workstation", appauthor=False))
