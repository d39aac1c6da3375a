"""Whose study this is, and what the model says of it as a whole."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QVBoxLayout, QWidget

from workstation.domain.study import AnalysisState, ReadingStatus
from workstation.ui.context import Context
from workstation.ui.findings import wording
from workstation.ui.findings.wording import Line
from workstation.ui.labels import button, plain_label, plain_tooltip, set_role
from workstation.ui.rows import counted, joined
from workstation.ui.session import Case, Session

_MOST_LINES = 9
_UNFINISHED = (AnalysisState.NOT_ANALYSED, AnalysisState.FAILED)


class StudyHeader(QWidget):
    def __init__(self, context: Context, session: Session) -> None:
        super().__init__()
        self._context, self._session = context, session
        self._labels: list[QLabel] = [plain_label() for _ in range(_MOST_LINES)]
        self._doing = plain_label(wrap=False)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximumHeight(6)
        self.cancel = button("Cancel", session.cancel_analysis)
        self.analyse = button("Analyse again (F5)", session.analyse_again)

        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        for label in self._labels:
            label.setMinimumWidth(1)  # one long word must not widen the pane
            column.addWidget(label)
        row = QHBoxLayout()
        row.setSpacing(6)
        for widget in (self._doing, self.bar, self.cancel, self.analyse):
            row.addWidget(widget)
        column.addLayout(row)
        for each in (self.cancel, self.analyse):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._outdated: int | None = None  # the study that was open when a model was chosen
        session.progressed.connect(self._show_progress)
        context.models_changed.connect(self._offer_new_model)

    @property
    def text(self) -> str:
        return "\n".join(label.text() for label in self._labels if label.text())

    def refresh(self, held: bool) -> None:
        case = self._session.case
        lines = (
            self._about(case) + wording.summary(case.study, case.analysing, held) if case else []
        )
        if len(lines) > _MOST_LINES:
            rest = lines[_MOST_LINES - 2 : -1]
            lines[_MOST_LINES - 2 : -1] = [(f"{len(rest)} more notes: point here", "warning")]
            self.setToolTip(plain_tooltip("\n".join(text for text, _ in rest)))
        else:
            self.setToolTip("")
        for label, (text, role) in zip(
            self._labels, lines + [("", "")] * _MOST_LINES, strict=False
        ):
            label.setText(text)
            label.setVisible(bool(text))
            set_role(label, role)
        self._show_progress()

    def _about(self, case: Case) -> list[Line]:
        study = case.study
        facts = joined(study.date, study.description or counted(len(study.images), "image"))
        lines = [(self._context.patient_text(study.patient), "heading"), (facts, "muted")]
        if study.synthetic:
            lines.append(("Synthetic study: no real person", "warning"))
        if case.namesakes:
            lines.append(("Another patient has this name or id. Ctrl+E compares them.", "danger"))
        if study.status == ReadingStatus.SIGNED:
            lines.append((joined("Signed", study.birads and f"BI-RADS {study.birads}"), "good"))
        return lines

    def _offer_new_model(self) -> None:
        self._outdated = self._session.wanted
        self._show_progress()

    def _show_progress(self) -> None:
        images = self._session.study.images if self._session.study else ()
        fractions = [self._session.progress(image.id) for image in images]
        running = any(fraction is not None for fraction in fractions)
        if running:
            self._outdated = None
            done = sum(1.0 if fraction is None else fraction for fraction in fractions)
            self.bar.setValue(round(100 * done / len(images)))
            self._doing.setText(f"Analysing {min(int(done) + 1, len(images))}/{len(images)}")
        for widget in (self._doing, self.bar, self.cancel):
            widget.setVisible(running)
        unfinished = any(each.state in _UNFINISHED for each in images)
        self.analyse.setVisible(
            not running and (unfinished or self._outdated == self._session.wanted)
        )
