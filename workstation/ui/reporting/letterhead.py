"""The clinic's name, address, logo and paper size."""

import base64
import io
from pathlib import Path

from PIL import Image
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QWidget

from workstation.domain.errors import WorkstationError
from workstation.domain.report import Letterhead
from workstation.records.database import Database
from workstation.records.reports import load_letterhead, save_letterhead
from workstation.ui.filing.fields import Choice, Form
from workstation.ui.labels import button, plain_label
from workstation.ui.reporting.inputs import Prose, form_on

_LOGO_PIXELS = (480, 160)  # each signed report keeps a copy


class LetterheadForm(Form):
    def __init__(self, db: Database, parent: QWidget) -> None:
        super().__init__("Letterhead", "Save", parent)
        self._db, current = db, load_letterhead(db)
        self._logo = current.logo
        self.clinic = QLineEdit(current.clinic)
        self.address = Prose("Address", lines=3)
        self.address.show_text(current.address)
        self.paper = Choice("Paper", {"A4": "a4", "US Letter": "us-letter"}, current.paper)
        self._logo_name = plain_label("Set" if self._logo else "None")
        logo, fields = QHBoxLayout(), QWidget()
        logo.addWidget(self._logo_name, 1)
        logo.addWidget(button("Choose…", self._ask_for_logo))
        logo.addWidget(button("Remove", lambda: self.set_logo(None)))
        form = form_on(fields)
        form.addRow("Clinic", self.clinic)
        form.addRow("Address", self.address)
        form.addRow("Logo", logo)
        form.addRow("Paper", self.paper)
        self.column.addWidget(fields)
        self.finish_layout()

    def set_logo(self, path: Path | None) -> None:
        try:
            self._logo = _small_png(path) if path else ""
        except WorkstationError as error:
            self.problem.setText(str(error))
        else:
            self._logo_name.setText(path.name if path else "None")

    def submit(self) -> None:
        words = self.clinic.text().strip(), self.address.toPlainText().strip()
        save_letterhead(self._db, Letterhead(*words, self._logo, self.paper.value))
        self.accept()

    def _ask_for_logo(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Logo", filter="Pictures (*.png *.jpg *.jpeg)")
        if name:
            self.set_logo(Path(name))


def _small_png(path: Path) -> str:
    packed = io.BytesIO()
    try:
        with Image.open(path) as source:
            logo = source.convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise WorkstationError("The logo is not a picture that can be read.") from error
    logo.thumbnail(_LOGO_PIXELS)
    logo.save(packed, "PNG", optimize=True)
    return base64.b64encode(packed.getvalue()).decode()
