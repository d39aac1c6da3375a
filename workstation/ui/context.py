"""What the window hands to each page."""

from typing import Literal

from PySide6.QtCore import QObject, Signal

from workstation.domain.image import Patient
from workstation.reading.workspace import Workspace
from workstation.ui.settings import Settings

Level = Literal["info", "warning", "error"]


class Context(QObject):
    """The database, the settings, and the news that pages pass to each other. UI thread only."""

    said = Signal(str, str)  # text, level
    identity_changed = Signal(bool)  # hidden
    study_changed = Signal(int)  # something about this study was stored
    study_requested = Signal(int)  # open it in the viewer
    worklist_changed = Signal()  # studies came or went
    models_changed = Signal()

    def __init__(self, workspace: Workspace, settings: Settings | None = None) -> None:
        super().__init__()
        self.workspace = workspace
        self.database = workspace.db
        self.settings = settings or Settings()
        self.identity_hidden = self.settings.get("hide_identity", False)

    @property
    def reader(self) -> str:
        return self.workspace.reader

    def say(self, text: str, level: Level = "info") -> None:
        """Show a line in the message bar. An error stays until it is dismissed."""
        self.said.emit(text, level)

    def hide_identity(self, hidden: bool) -> None:
        if hidden != self.identity_hidden:
            self.identity_hidden = hidden
            self.settings.set("hide_identity", hidden)
            self.identity_changed.emit(hidden)

    def patient_text(self, patient: Patient) -> str:
        if self.identity_hidden:
            return "Identity hidden"
        known = filter(None, [patient.display_name, patient.patient_id])
        return " · ".join(known) or "Unnamed patient"
