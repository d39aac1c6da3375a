"""The report page: fields on the left, text in the middle, the PDF's pages on the right."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from workstation.domain.report import Report, Section
from workstation.domain.study import Study
from workstation.reading import reporting
from workstation.reading.reporting_export import FILE_FORMATS, export
from workstation.records import reports
from workstation.reports import phrases, wording
from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label, scrolling, set_role
from workstation.ui.reporting.fields import Change, ReportFields
from workstation.ui.reporting.letterhead import LetterheadForm
from workstation.ui.reporting.passages import PassageEditor
from workstation.ui.reporting.preview import Preview
from workstation.ui.reporting.signing import SigningBox
from workstation.ui.tasks import Tasks

_EXPORTS = {
    "pdf": "PDF report",
    "dicom": "DICOM results",
    "csv": "Findings as CSV",
    "json": "Findings as JSON",
    "research": "De-identified copy for research",
}


class ReportPage(QWidget):
    exported = Signal(list)  # of Path

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._db, self._tasks = context, context.database, Tasks(self)
        self._study: Study | None = None
        self.report: Report | None = None
        self.title, self.status = plain_label(role="title"), plain_label()
        self.fields, self.signing, self.preview = ReportFields(), SigningBox(), Preview(context)
        self.passages = {section: PassageEditor(section) for section in Section}
        self._lay_out()
        self.fields.changed.connect(self._change)
        for editor in self.passages.values():
            editor.changed.connect(self._change)
        self.signing.sign_requested.connect(self._sign)
        self.signing.addendum_requested.connect(self._add_addendum)
        self.signing.addendum.edited.connect(self._keep_addendum)
        context.identity_changed.connect(self._show_title)
        self.show_study(None)

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    def show_study(self, study: Study | None) -> None:
        if study is None or self._study is None or study.id != self._study.id:
            self.shut_down()  # what was typed belongs to the study that is leaving
            self._tasks.cancel("load")
            self.report = None
            self._body.hide()
            self.status.clear()
            self.preview.show_report(None)
        self._study = study
        for action in self._needing_a_study:
            action.setEnabled(study is not None)
        self._show_title()
        self._load()

    def shut_down(self) -> None:
        self.fields.indication.flush()
        self.signing.addendum.flush()
        for editor in self.passages.values():
            editor.text.flush()

    def export_to(self, kind: str, out: Path) -> None:
        """It queues behind the reader's last changes, so it holds them all."""
        if self._study is None:
            return
        self.shut_down()

        def done(paths: list[Path]) -> None:
            remarks = any(path.name == "remarks.txt" for path in paths)
            more = (
                " Some images were withheld or blanked over a finding: see remarks.txt." * remarks
            )
            self._context.say(f"Exported to {out}.{more}", "warning" if remarks else "info")
            self.exported.emit(paths)

        self._context.say("Exporting…")
        self._tasks.run(
            partial(export, self._db, self._study.id, kind, out),
            done,
            failed=lambda why: self._fail(f"Nothing was exported. {why}"),
        )

    def _load(self) -> None:
        if self._study is None:
            return
        db, study_id = self._db, self._study.id

        def read() -> tuple[Report, bool, str]:
            now, signed = reporting.compose(db, study_id), reports.load_signed(db, study_id)
            outdated = signed is not None and reporting.changed_since(signed, now)
            return signed or now, outdated, reports.load_unsigned_addendum(db, study_id)

        self._tasks.run(read, lambda found: self._show(*found), key="load", failed=self._fail)

    def _show(self, report: Report, outdated: bool, unsigned_addendum: str) -> None:
        self.report, signed = report, report.signature is not None
        self.status.setText(wording.status(report))
        set_role(self.status, "good" if signed else "warning")
        self.fields.show_report(report, self._study.density if self._study else "")
        self.signing.show_report(report, self._context.reader, outdated, unsigned_addendum)
        passages = {passage.section: passage for passage in report.passages}
        for section, editor in self.passages.items():
            # The indication is typed in its field.
            editor.setVisible(section in passages and section != Section.INDICATION)
            if section in passages:
                editor.show_passage(passages[section], signed)
        self._body.show()
        self.preview.show_report(report)

    def _show_title(self) -> None:
        study = self._study
        self.title.setText(
            f"{self._context.patient_text(study.patient)} · {phrases.day(study.date)}"
            if study
            else "Open a study to write its report."
        )

    def _change(self, change: Change) -> None:
        def write(study_id: int) -> None:
            with self._db.write():
                reports.save_form(self._db, study_id, change(reports.load_form(self._db, study_id)))

        self._store(write)

    def _sign(self, acknowledged: bool) -> None:
        self.shut_down()
        seen, reader = self.report, self._context.reader
        if seen:
            self._store(lambda _: reporting.sign(self._db, seen, reader, acknowledged))

    def _add_addendum(self, text: str) -> None:
        add = partial(reporting.add_addendum, self._db, text=text, reader=self._context.reader)
        self._store(add)

    def _keep_addendum(self, text: str) -> None:
        self._store(partial(reports.save_unsigned_addendum, self._db, text=text))

    def _store(self, write: Callable[[int], object]) -> None:
        if self._study is None:
            return
        study_id = self._study.id

        def stored(_: object) -> None:
            self._context.study_changed.emit(study_id)

        self._tasks.run(partial(write, study_id), stored, failed=self._fail)
        self._load()  # also after a failure, so that the page shows what is really stored

    def _fail(self, message: str) -> None:
        self._context.say(message, "error")

    def _ask_where(self, kind: str) -> None:
        settings, title = self._context.settings, _EXPORTS[kind]
        folder = Path(settings.get("report/folder", str(Path.home())))
        if kind in FILE_FORMATS and self._study:
            offered = str(folder / f"report-{self._study.id}.{kind}")
            name, _ = QFileDialog.getSaveFileName(self, title, offered, f"{title} (*.{kind})")
        else:
            name = QFileDialog.getExistingDirectory(self, title, str(folder))
        if name:
            settings.set("report/folder", str(Path(name).parent) if kind in FILE_FORMATS else name)
            self.export_to(kind, Path(name))

    def _copy(self) -> None:
        if self.report:
            QApplication.clipboard().setText(wording.plain_text(self.report))
            self._context.say("The report's text is on the clipboard.")

    def _edit_letterhead(self) -> None:
        form = LetterheadForm(self._db, self)
        form.accepted.connect(self._load)
        form.open()

    def _lay_out(self) -> None:
        exports, menu = QPushButton("Export"), QMenu(self)
        for kind, name in _EXPORTS.items():
            menu.addAction(f"{name}…", partial(self._ask_where, kind))
        exports.setMenu(menu)
        self._needing_a_study = (button("Copy text", self._copy), exports)
        self.status.setWordWrap(False)
        top = QHBoxLayout()
        top.addWidget(self.title, 1)
        top.addWidget(self.status)
        top.addSpacing(12)
        for part in (button("Letterhead…", self._edit_letterhead), *self._needing_a_study):
            top.addWidget(part)
        self._body = QSplitter(childrenCollapsible=False)
        self._body.addWidget(_column(self.fields, self.signing))
        self._body.addWidget(_column(*self.passages.values()))
        pages = scrolling(self.preview)
        pages.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        pages.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._body.addWidget(pages)
        self._body.setSizes([3400, 4400, 5600])
        column = QVBoxLayout(self)
        column.addWidget(self._body, 1)
        column.insertLayout(0, top)  # added last, so that Tab reaches the fields first
        column.addStretch()


def _column(*parts: QWidget) -> QWidget:
    holder = QWidget()
    column = QVBoxLayout(holder)
    column.setContentsMargins(0, 0, 10, 0)
    column.setSpacing(10)
    for part in parts:
        column.addWidget(part)
    column.addStretch(1)
    return scrolling(holder)
