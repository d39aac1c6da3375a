"""What stands in the viewer's place while no study is open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from workstation import NOTICE
from workstation.ui.filing.importer import Importer
from workstation.ui.labels import button, plain_label


class Welcome(QWidget):
    def __init__(self, importer: Importer) -> None:
        super().__init__()
        self.title = plain_label("No study is open", "title")
        self._hint = plain_label()
        formats = "DICOM, PNG, JPEG, TIFF and PGM; folders, discs and zip archives."
        buttons = QHBoxLayout()
        buttons.addStretch()
        buttons.addWidget(button("Open files… (Ctrl+O)", importer.choose_files, "primary"))
        buttons.addWidget(button("Open a folder…", importer.choose_folder))
        buttons.addStretch()
        labels = [self.title, self._hint, plain_label(formats, "muted")]
        foot = plain_label(f"F1 lists the keys.\n{NOTICE}", "muted")
        column = QVBoxLayout(self)
        column.setSpacing(14)
        column.addStretch(2)
        for label in labels:
            column.addWidget(label)
        column.addLayout(buttons)
        column.addWidget(foot)
        column.addStretch(3)
        for label in (*labels, foot):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def show_count(self, studies: int) -> None:
        self._hint.setText(
            "Pick one from the worklist, press Page Down for the first, or drop images here."
            if studies
            else "Drop images here. To try the app on synthetic studies, run: workstation demo"
        )
