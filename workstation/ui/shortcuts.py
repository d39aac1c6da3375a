"""The list of keys, read from the menus so that it cannot fall behind them."""

from collections.abc import Iterator, Mapping, Sequence

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QLineEdit,
    QMenu,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

Rows = Sequence[tuple[str, str]]  # keys, meaning


def keys_in(menu: QMenu) -> Iterator[tuple[str, str]]:
    submenus = {child.menuAction(): child for child in menu.findChildren(QMenu)}
    for action in menu.actions():
        if action in submenus:
            yield from keys_in(submenus[action])
        elif keys := action.shortcuts():
            names = (key.toString(QKeySequence.SequenceFormat.NativeText) for key in keys)
            yield "  or  ".join(names), action.iconText()


class ShortcutList(QDialog):
    def __init__(self, sections: Mapping[str, Rows], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and mouse")
        self.resize(600, 620)
        self.tree = QTreeWidget()
        self.tree.setColumnCount(2)
        self.tree.setHeaderHidden(True)
        self._sections: list[tuple[QTreeWidgetItem, list[QTreeWidgetItem]]] = []
        for title, rows in sections.items():
            section = QTreeWidgetItem(self.tree, [title])
            font = section.font(0)
            font.setBold(True)
            section.setFont(0, font)
            self._sections.append((section, [QTreeWidgetItem(section, list(row)) for row in rows]))
        self.tree.expandAll()
        self.tree.resizeColumnToContents(0)
        search = QLineEdit(placeholderText="Find a command", clearButtonEnabled=True)
        search.textChanged.connect(self._filter)
        column = QVBoxLayout(self)
        column.addWidget(search)
        column.addWidget(self.tree)

    def _filter(self, text: str) -> None:
        for section, rows in self._sections:
            for row in rows:
                row.setHidden(text.casefold() not in f"{row.text(0)} {row.text(1)}".casefold())
            section.setHidden(all(row.isHidden() for row in rows))
