"""The Models page: see each card, add a model folder, and set the model for a modality."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from workstation.analysis.catalogue import Catalogue
from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label
from workstation.ui.models.card_view import CardView
from workstation.ui.models.listing import Entry, list_models
from workstation.ui.tasks import Tasks

_NOTE = "A new choice applies from the next analysis. Decisions already made stay as they are."


class ModelsPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._tasks = context, Tasks(self)
        self._catalogue = Catalogue(context.database.folder / "models")
        self._entries: list[Entry] = []
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Models")
        self.list.setHeaderLabels(["Model", "Modality", "Source", "State"])
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.currentItemChanged.connect(self._show_selected)
        self.card = CardView()
        self.problems = plain_label(role="warning")
        self.add_button = button("&Add a model folder…", self._pick_folder)
        self.use_button = button("&Use this model", self._use_selected, "primary")
        self.use_button.setEnabled(False)

        buttons = QHBoxLayout()
        buttons.addWidget(self.add_button)
        buttons.addWidget(self.use_button)
        left = QVBoxLayout()
        left.addWidget(plain_label("Models", "title"))
        left.addWidget(self.list)
        left.addWidget(self.problems)
        left.addLayout(buttons)
        left.addWidget(plain_label(_NOTE, "muted"))
        columns = QHBoxLayout(self)
        columns.setSpacing(16)
        columns.addLayout(left, 2)
        columns.addWidget(self.card, 3)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def add_folder(self, folder: Path) -> None:
        self._change(lambda: self._catalogue.add(folder).card.title, "Added {}")

    def _pick_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Add a model folder"):
            self.add_folder(Path(folder))

    def _use_selected(self) -> None:
        if entry := self._selected():
            card = entry.card

            def choose() -> str:
                self._catalogue.find(card.title).stages()  # never choose one that cannot load
                self._catalogue.choose(card.modality, card.title)
                return card.title

            self._change(choose, f"{card.modality.display_name} is now read by {{}}")

    def _change(self, work: Callable[[], str], message: str) -> None:
        """`work` gives the title of the model that it changed."""

        def done(title: str) -> None:
            self._context.say(message.format(title))
            self._context.models_changed.emit()
            self._refresh(title)

        self._tasks.run(work, done, failed=lambda why: self._context.say(why, "error"))

    def _refresh(self, title: str = "") -> None:
        self._tasks.run(
            lambda: list_models(self._catalogue),
            lambda found: self._fill(*found, title),
            key="list",
        )

    def _fill(self, entries: list[Entry], problems: list[str], title: str) -> None:
        selected = self._selected()
        title = title or (selected.card.title if selected else "")
        self.list.clear()
        self._entries = entries
        for entry in entries:
            cells = [entry.card.title, entry.card.modality.display_name]
            cells += ["Shipped" if entry.shipped else "Added", "In use" * entry.in_use]
            item = QTreeWidgetItem(self.list, cells)
            if entry is entries[0] or entry.card.title == title:
                self.list.setCurrentItem(item)
        self.problems.setText("\n".join(problems))
        self.problems.setVisible(bool(problems))

    def _selected(self) -> Entry | None:
        row = self.list.currentIndex().row()
        return self._entries[row] if row >= 0 else None

    def _show_selected(self) -> None:
        entry = self._selected()
        self.use_button.setEnabled(entry is not None and not entry.in_use)
        if entry:
            self.card.show_card(entry.card)
