"""One study's three lines in the worklist."""

from PySide6.QtCore import QObject, QRect
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from workstation.domain.image import Modality
from workstation.domain.study import AnalysisState, ReadingStatus
from workstation.records.worklist import Entry
from workstation.ui import theme
from workstation.ui.context import Context
from workstation.ui.rows import Index, Span, counted, draw_lines, joined
from workstation.ui.worklist.model import WorklistModel

HOLD_MARKS = "viewer/hold_marks"

_STATUS_COLOURS = {
    ReadingStatus.UNREAD: theme.ACCENT,
    ReadingStatus.STARTED: theme.WARNING,
    ReadingStatus.SIGNED: theme.GOOD,
}
_MODALITY_NAMES = {Modality.MG: "MG", Modality.US: "US", Modality.HISTOLOGY: "Histology", None: ""}
_MODEL_SPOKE = (AnalysisState.FINDINGS, AnalysisState.NO_FINDINGS)


class StudyRow(QStyledItemDelegate):
    def __init__(self, context: Context, model: WorklistModel, parent: QObject) -> None:
        super().__init__(parent)
        self._context, self._model = context, model
        self.open_study: int | None = None
        self.revealed: set[int] = set()  # studies whose first look is over

    def lines(self, entry: Entry) -> list[tuple[Span, Span]]:
        hidden = self._context.identity_hidden
        name = f"Study {entry.study_id}" if hidden else entry.label
        patient_id = "" if hidden or name == entry.patient.patient_id else entry.patient.patient_id
        modality = _MODALITY_NAMES[entry.modality]
        status = f"BI-RADS {entry.birads}" if entry.birads else entry.status.display_name
        if entry.birads and entry.status == ReadingStatus.SIGNED:
            status = f"Signed, {entry.birads}"
        return [
            ((name, theme.TEXT), (status, _STATUS_COLOURS[entry.status])),
            ((joined(patient_id, modality), theme.MUTED), (str(entry.date or ""), theme.MUTED)),
            (self._outcome(entry), ("Synthetic" if entry.synthetic else "", theme.MUTED)),
        ]

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, area = self._model.entry(index.row()), option.rect
        painter.save()
        painter.fillRect(QRect(area.left(), area.bottom(), area.width(), 1), QColor(theme.FIELD))
        if entry and entry.study_id == self.open_study:
            painter.fillRect(area, QColor(theme.SELECTED))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QColor(theme.ACCENT))
            painter.drawRect(area.adjusted(1, 1, -2, -2))
        if entry:
            draw_lines(painter, area.adjusted(8, 0, -8, 0), self.lines(entry))
        painter.restore()

    def _outcome(self, entry: Entry) -> Span:
        if entry.state not in _MODEL_SPOKE:
            colours = {AnalysisState.FAILED: theme.DANGER, AnalysisState.UNFAMILIAR: theme.WARNING}
            return entry.state.display_name, colours.get(entry.state, theme.MUTED)
        seen = entry.status == ReadingStatus.SIGNED or entry.study_id in self.revealed
        if self._context.settings.get(HOLD_MARKS, False) and not seen:
            return "Marks held back", theme.MUTED
        score = "" if entry.suspicion is None else f"score {entry.suspicion:.2f}"
        if entry.marks:
            return joined(counted(entry.marks, "mark"), score), theme.TEXT
        return joined("No marks", score), theme.MUTED
