"""The files that an import had something to say about."""

from pathlib import PurePath

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from workstation.reading.imported import Imported, Outcome
from workstation.ui import theme
from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label, plain_tooltip
from workstation.ui.rows import counted

_MOST_ROWS = 1000
_ROWS_IN_VIEW = 7
_WORDS = {
    Outcome.FAILED: ("Failed", theme.DANGER),
    Outcome.SKIPPED: ("Left out", theme.WARNING),
    Outcome.ADDED: ("Imported", theme.WARNING),
    Outcome.DUPLICATE: ("Already here", theme.WARNING),
}


class ImportNotes(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.results: list[Imported] = []
        self._count = 0
        self.title = plain_label(role="heading")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setHeaderHidden(True)
        self.table.setAccessibleName("Import notes")
        self.table.setColumnCount(3)
        self.table.setColumnWidth(1, 170)
        self.table.itemActivated.connect(self._open)
        head = QHBoxLayout()
        head.addWidget(self.title, 1)
        head.addWidget(button("Dismiss (Ctrl+D)", self.dismiss))
        column = QVBoxLayout(self)
        column.setContentsMargins(2, 4, 2, 2)
        column.addLayout(head)
        column.addWidget(self.table)
        self.hide()
        context.identity_changed.connect(self._rewrite)

    def add(self, result: Imported) -> None:
        self._count += 1
        # A thousand stray files must not push out the one that failed.
        if len(self.results) < _MOST_ROWS * (2 if result.outcome == Outcome.FAILED else 1):
            self.results.append(result)
            self.table.addTopLevelItem(self._row(result))
        shown = f", {len(self.results):,} listed" if self._count > len(self.results) else ""
        self.title.setText(f"Notes on {counted(self._count, 'file')}{shown}")
        rows = min(len(self.results), _ROWS_IN_VIEW)
        self.table.setFixedHeight(rows * self.table.sizeHintForRow(0) + 8)
        self.show()

    def dismiss(self) -> None:
        self.results, self._count = [], 0
        self.table.clear()
        self.hide()

    def _row(self, result: Imported) -> QTreeWidgetItem:
        word, colour = _WORDS[result.outcome]
        if result.outcome == Outcome.SKIPPED and result.study_id:
            word, colour = "Document", theme.MUTED
        if self._context.identity_hidden:
            row = QTreeWidgetItem([word, "", "Hidden with the identity"])
        else:
            row = QTreeWidgetItem([word, PurePath(result.name).name, result.message])
            row.setToolTip(1, plain_tooltip(result.name))
            row.setToolTip(2, plain_tooltip(result.message))
        row.setForeground(0, QColor(colour))
        return row

    def _rewrite(self) -> None:
        self.table.clear()
        self.table.addTopLevelItems([self._row(result) for result in self.results])

    def _open(self, row: QTreeWidgetItem) -> None:
        if study_id := self.results[self.table.indexOfTopLevelItem(row)].study_id:
            self._context.study_requested.emit(study_id)
