"""Words for any error, and a log of the unexpected ones."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from workstation import __version__
from workstation.domain.errors import WorkstationError

LOG_NAME = "errors.log"

_log = logging.getLogger(__name__)


def log_to(folder: Path) -> logging.Handler:
    handler = RotatingFileHandler(
        folder / LOG_NAME, maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True
    )
    handler.setFormatter(logging.Formatter(f"%(asctime)s workstation {__version__} %(message)s"))
    _log.addHandler(handler)
    return handler


def explain(error: BaseException) -> str:
    """What to tell the user. An unexpected error is also logged."""
    if isinstance(error, WorkstationError | OSError):
        return str(error)
    # The error's own text may quote a name or a file, so only its type and place are kept.
    kind = type(error).__name__
    _log.error("%s\n%s", kind, "".join(traceback.format_tb(error.__traceback__)))
    return (
        f"Unexpected error ({kind}): the last step may not have been done. Stored decisions are "
        f"safe. Details are in {LOG_NAME} in the data folder."
    )
