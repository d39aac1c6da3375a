"""The reader's name, the watched folder, backups and deletion."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QFormLayout, QLineEdit, QMessageBox, QWidget

from workstation.domain.image import Modality
from workstation.domain.study import Given, Study
from workstation.reading.imported import Imported
from workstation.records.patients import studies_of
from workstation.ui.activity import Activity
from workstation.ui.context import Context
from workstation.ui.filing.fields import MODALITIES, Choice, Form, Known
from workstation.ui.labels import plain_label
from workstation.ui.tasks import Tasks


class _Question(Form):
    def __init__(self, title: str, text: str, label: str, field: QWidget, parent: QWidget) -> None:
        super().__init__(title, "OK", parent)
        form = QFormLayout()
        form.addRow(label, field)
        self.column.addWidget(plain_label(text, "muted"))
        self.column.addLayout(form)
        self.finish_layout()
        field.setFocus()

    def submit(self) -> None:
        self.accept()


class Housekeeping(QObject):
    changed = Signal()  # the reader or the watched folder

    def __init__(
        self, context: Context, on_file: Callable[[Imported], object], window: QWidget
    ) -> None:
        super().__init__(window)
        self._context, self._workspace = context, context.workspace
        self._on_file, self._window = on_file, window
        self._tasks, self._backups = Tasks(self), Tasks(self)
        self.activity = Activity(self._stop_backup)

    def resume(self) -> None:
        self._tasks.run(lambda: self._workspace.resume(self._on_file), key="resume")

    def ask_reader(self) -> None:
        name = QLineEdit(self._context.reader)
        name.selectAll()
        text = "This name is stored with each decision and signature from now on."
        form = _Question("Reader", text, "Name", name, self._window)
        form.accepted.connect(lambda: self.set_reader(name.text()))
        form.open()

    def set_reader(self, name: str) -> None:
        self._tasks.run(lambda: setattr(self._workspace, "reader", name), self._announce)

    def ask_watch(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Watch a folder"):
            modality = Choice("Modality", MODALITIES)
            text = (
                "Files that arrive in this folder are imported and analysed, also after a restart. "
                "One that does not say its modality is analysed only if you give it here."
            )
            form = _Question("Watch a folder", text, "Modality", modality, self._window)
            form.accepted.connect(lambda: self.watch(Path(folder), modality.value))
            form.open()

    def watch(self, folder: Path | None, modality: Modality | None = None) -> None:
        given = Given(modality=modality)
        self._tasks.run(lambda: self._workspace.watch(folder, given, self._on_file), self._announce)

    def ask_backup(self) -> None:
        if self._backups.busy:
            self._context.say("A backup is already under way.", "warning")
        elif folder := QFileDialog.getExistingDirectory(self._window, "Back up into a folder"):
            self.back_up(Path(folder) / f"workstation-{datetime.now():%Y-%m-%d-%H%M%S}")

    def back_up(self, target: Path) -> None:
        def done(_: None) -> None:
            self.activity.say("")
            self._context.say(f"Backed up and verified: {target}")

        def failed(reason: str) -> None:
            self.activity.say("")
            self._context.say(f"There is no complete backup. {reason}", "error")

        def progress(fraction: float) -> None:
            self.activity.say(f"Backing up… {fraction:.0%}")

        self._context.settings.sync()
        progress(0)
        work = partial(self._workspace.backup, target)
        self._backups.run_with_progress(work, done, key="backup", failed=failed, progress=progress)

    def ask_delete(self, study: Study) -> None:
        number = len(studies_of(self._context.database, study.patient_key))
        box = QMessageBox(self._window, textFormat=Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setIcon(QMessageBox.Icon.Warning)
        box.setWindowTitle("Delete patient")
        box.setText(
            f"Delete {Known(study.patient_key, study.patient)}?\n\n"
            f"This removes {'their study' if number == 1 else f'all {number} of their studies'}, "
            "with images, decisions and reports. It cannot be undone. Backups, exports and the "
            "original files stay as they are."
        )
        delete = box.addButton("Delete", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        delete.clicked.connect(lambda: self._delete(study.patient_key))
        box.open()

    def _delete(self, patient_key: int) -> None:
        def done(_: None) -> None:
            self._context.worklist_changed.emit()
            self._context.say("The patient has been deleted.")

        def failed(reason: str) -> None:
            self._context.worklist_changed.emit()
            self._context.say(f"The deletion did not finish. {reason}", "error")

        self._tasks.run(lambda: self._workspace.delete_patient(patient_key), done, failed=failed)

    def _stop_backup(self) -> None:
        self._backups.cancel("backup")
        self.activity.say("")
        self._context.say("The backup was stopped. Do not rely on it.", "warning")

    def _announce(self, _: object) -> None:
        self.changed.emit()
