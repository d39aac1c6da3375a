"""What the window hands to each page."""

import getpass
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, Signal

from workstation.domain.image import Patient
from workstation.ui.settings import Settings

if TYPE_CHECKING:
    from workstation.records.database import Database

Level = Literal["info", "warning", "error"]


class Context(QObject):
    """The database, the settings, and the news that pages pass to each other. UI thread only."""

    said = Signal(str, str)  # text, level
    identity_changed = Signal(bool)  # hidden
    study_changed = Signal(int)  # something about this study was stored
    study_requested = Signal(int)  # open it in the viewer
    worklist_changed = Signal()  # studies came or went
    models_changed = Signal()

    def __init__(self, database: "Database", settings: Settings | None = None) -> None:
        super().__init__()
        self.database = database
        self.settings = settings or Settings()
        self.identity_hidden = False

    @property
    def reader(self) -> str:
        """Whose name goes on decisions: the one given, or else the login."""
        return self.settings.get("reader", "") or getpass.getuser()

    def say(self, text: str, level: Level = "info") -> None:
        """Show a line in the message bar. An error stays until it is dismissed."""
        self.said.emit(text, level)

    def hide_identity(self, hidden: bool) -> None:
        if hidden != self.identity_hidden:
            self.identity_hidden = hidden
            self.identity_changed.emit(hidden)

    def patient_text(self, patient: Patient) -> str:
        if self.identity_hidden:
            return "Identity hidden"
        known = filter(None, [patient.display_name, patient.patient_id])
        return " · ".join(known) or "Unnamed patient"
