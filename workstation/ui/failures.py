"""The last resort for an error that nothing else caught: a message, and a log of its place."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path

from workstation import __version__
from workstation.domain.errors import WorkstationError
from workstation.reading.jobs import explain

LOG_NAME = "errors.log"


@contextmanager
def catching_errors(folder: Path, show: Callable[[str], object]) -> Iterator[None]:
    """`show` is called on whichever thread failed."""

    def report(error: BaseException | None) -> None:
        if isinstance(error, WorkstationError | OSError):
            show(str(explain(error)))
        elif isinstance(error, Exception):
            show(
                f"{explain(error)} The last step may not have been done. What was stored is safe. "
                f"The log is {folder / LOG_NAME}"
            )

    log = RotatingFileHandler(
        folder / LOG_NAME, maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True
    )
    log.setFormatter(logging.Formatter(f"%(asctime)s version {__version__}: %(message)s"))
    logging.getLogger("workstation").addHandler(log)
    hooks = sys.excepthook, threading.excepthook
    sys.excepthook = lambda _kind, error, _traceback: report(error)
    threading.excepthook = lambda failure: report(failure.exc_value)
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook = hooks
        logging.getLogger("workstation").removeHandler(log)
        log.close()
