"""The worklist's rows, fetched a page at a time as they come into view."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt, Signal

from workstation.records import worklist
from workstation.records.database import Database
from workstation.records.worklist import Entry, Query
from workstation.ui.rows import Index
from workstation.ui.tasks import Tasks

PAGE = 50
_PAGES_KEPT = 20


@dataclass(frozen=True)
class Place:
    """Where the open study stands in the list, and the studies on either side."""

    study_id: int | None = None
    row: int | None = None
    before: int | None = None
    after: int | None = None


@dataclass(frozen=True)
class _Snapshot:
    query: Query
    count: int
    pages: dict[int, list[Entry]]
    place: Place


class WorklistModel(QAbstractListModel):
    loaded = Signal()

    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database
        self._tasks = Tasks(self)
        self.query = Query()
        self._count = 0
        self._pages: dict[int, list[Entry]] = {}
        self._asked: list[int] = []
        self._last_row = 0
        self.place = Place()

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else self._count

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return None  # the delegate paints from `entry`

    def entry(self, row: int) -> Entry | None:
        """None until the row's page has arrived."""
        number, within = divmod(row, PAGE)
        if number not in self._pages:
            self._fetch(number)
        page = self._pages.get(number, [])
        return page[within] if within < len(page) else None

    def load(self, query: Query, top_row: int, open_study: int | None) -> None:
        """Count the matches again, with the pages from `top_row` on, and swap them in at once."""
        database, last_row = self._database, self._last_row if query == self.query else 0

        def read() -> _Snapshot:
            with database.read():
                first = top_row // PAGE
                pages = {
                    n: worklist.page(database, query, n * PAGE, PAGE) for n in (first, first + 1)
                }
                place = _place(database, query, open_study, last_row)
                return _Snapshot(query, worklist.count(database, query), pages, place)

        self._tasks.run(read, self._swap_in, key="snapshot")

    def _swap_in(self, snapshot: _Snapshot) -> None:
        while self._asked:
            self._tasks.cancel(self._asked.pop())
        if snapshot.place.row is not None or snapshot.query != self.query:
            self._last_row = snapshot.place.row or 0
        self.query, self._pages, self.place = snapshot.query, snapshot.pages, snapshot.place
        # Rows come and go at the end, since a reset would lose the cursor and the scroll.
        if snapshot.count > self._count:
            self.beginInsertRows(QModelIndex(), self._count, snapshot.count - 1)
            self._count = snapshot.count
            self.endInsertRows()
        elif snapshot.count < self._count:
            self.beginRemoveRows(QModelIndex(), snapshot.count, self._count - 1)
            self._count = snapshot.count
            self.endRemoveRows()
        self.loaded.emit()

    def _fetch(self, number: int) -> None:
        if number in self._asked:
            return
        self._asked.append(number)
        if len(self._asked) > 3:  # a drag of the scroll bar has left that page behind
            self._tasks.cancel(self._asked.pop(0))
        database, query = self._database, self.query
        self._tasks.run(
            lambda: worklist.page(database, query, number * PAGE, PAGE),
            lambda page: self._keep(number, page),
            key=number,
        )

    def _keep(self, number: int, page: list[Entry]) -> None:
        self._asked.remove(number)
        self._pages[number] = page
        if len(self._pages) > _PAGES_KEPT:
            del self._pages[next(iter(self._pages))]
        last = min(self._count, (number + 1) * PAGE) - 1
        self.dataChanged.emit(self.index(number * PAGE), self.index(last))


def _place(database: Database, query: Query, study_id: int | None, last_row: int) -> Place:
    def study_at(row: int) -> int | None:
        found = worklist.page(database, query, row, 1) if row >= 0 else []
        return found[0].study_id if found else None

    if study_id is None:
        return Place(after=study_at(0))
    row = worklist.position(database, query, study_id)
    if row is None:  # a decision took it out of "Unread": the next study has moved into its row
        return Place(study_id, None, study_at(last_row - 1), study_at(last_row))
    return Place(study_id, row, study_at(row - 1), study_at(row + 1))
