"""Errors whose message is written for the user."""


class WorkstationError(Exception):
    """Something the user can understand and act on. The message is shown as it is."""


class UnreadableError(WorkstationError):
    """A file is damaged, past a limit or not an image: status `failed`."""


class UnsupportedError(WorkstationError):
    """A file is sound, but no model is meant for it: status `unsupported`."""


class CancelledError(Exception):
    """Raised by a progress callback to stop the work that called it."""
