"""The tag browser: every attribute of the active image's file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QTableView, QVBoxLayout, QWidget

from workstation.ui.labels import plain_label, plain_tooltip
from workstation.ui.tasks import Tasks

if TYPE_CHECKING:
    from workstation.imaging.tags import Tag

HEADINGS = ("Tag", "Name", "VR", "Value")
Index = QModelIndex | QPersistentModelIndex


class _Rows(QAbstractTableModel):
    rows: list[tuple[str, ...]] = []  # noqa: RUF012 (replaced, never changed)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return HEADINGS[section] if wanted else None

    def data(self, index: Index, role: int = 0) -> Any:
        text = self.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tooltip(text)
        return text if role == Qt.ItemDataRole.DisplayRole else None


class TagBrowser(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Tags")
        self.resize(820, 560)
        self._tasks = Tasks(self)
        self._path: Path | None = None
        self._tags: list[Tag] = []
        self._identity_hidden = False
        self.model = _Rows(self)
        self.search = QLineEdit(placeholderText="Find a tag, name or value")
        self.search.textChanged.connect(self._fill)
        self._problem = plain_label(role="danger")
        table = QTableView(showGrid=False, wordWrap=False)
        table.setAlternatingRowColors(True)
        table.setModel(self.model)
        table.setTabKeyNavigation(False)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        table.horizontalHeader().setStretchLastSection(True)
        for column, width in enumerate((130, 290, 40)):
            table.setColumnWidth(column, width)
        layout = QVBoxLayout(self)
        for widget in (self.search, self._problem, table):
            layout.addWidget(widget)

    def show_file(self, path: Path | None, identity_hidden: bool) -> None:
        self._identity_hidden = identity_hidden
        if path != self._path:
            self._path, self._tags = path, []
            self._problem.hide()
            self._tasks.cancel("tags")
            if path:
                self._tasks.run(lambda: _read(path), self._arrived, key="tags", failed=self._failed)
        self._fill()

    def shut_down(self) -> None:
        self._tasks.close()
        self.close()

    def _arrived(self, tags: "list[Tag]") -> None:
        self._tags = tags
        self._fill()

    def _failed(self, message: str) -> None:
        self._problem.setText(message)
        self._problem.show()

    def _fill(self) -> None:
        rows = [
            (
                "› " * tag.depth + tag.tag,
                tag.name,
                tag.vr,
                "(hidden)" if tag.identifying and self._identity_hidden else tag.value,
            )
            for tag in self._tags
        ]
        sought = self.search.text().casefold()
        self.model.beginResetModel()
        self.model.rows = [row for row in rows if sought in " ".join(row).casefold()]
        self.model.endResetModel()


def _read(path: Path) -> "list[Tag]":
    from workstation.imaging.tags import list_tags  # pydicom is slow to import

    return list_tags(path)
