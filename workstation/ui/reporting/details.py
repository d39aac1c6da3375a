"""The form for an accepted finding: position, size, descriptors, note, links and biopsies."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from workstation.domain.finding import Details, Finding, Verdict
from workstation.domain.image import Modality
from workstation.domain.report import OMITTED, Biopsy, Lesion
from workstation.domain.study import ReadingStatus, Study, StudyImage
from workstation.reading import reporting_lesions as lesions
from workstation.reports import lexicon, phrases
from workstation.ui.context import Context
from workstation.ui.filing.fields import Choice
from workstation.ui.labels import button, plain_label
from workstation.ui.reporting.biopsy import BiopsyBox
from workstation.ui.reporting.inputs import Length, Prose, choice, form_on
from workstation.ui.tasks import Tasks

_FINDING = Qt.ItemDataRole.UserRole


class DetailsForm(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._db, self._tasks = context, context.database, Tasks(self)
        self._study_id, self._finding_id = 0, 0
        self._modality: Modality | None = None
        self._suggested: Mapping[str, str] = {}
        self.heading = plain_label(role="heading")
        self.growth = plain_label()
        self.hint = plain_label(role="muted")
        self.clock, self.region, self.third = map(choice, ("Clock", "Region", "Depth"))
        self.nipple, self.size_mm = Length("Distance from the nipple"), Length("Size")
        self.descriptors: dict[str, Choice] = {}
        self.suggestion = plain_label(role="muted")
        self.take = button("Use the suggestion", lambda: self._describe(self._suggested))
        self.note = Prose("Note", "Note", lines=2)
        self.links = QListWidget()
        self.links.setAccessibleName("The same lesion")
        self.biopsy = BiopsyBox()
        self._lay_out()
        self._connect()
        self.show_finding(None, None, None)

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    def show_finding(
        self, study: Study | None, image: StudyImage | None, finding: Finding | None
    ) -> None:
        shown = finding.id if finding and finding.verdict == Verdict.ACCEPTED else 0
        if shown != self._finding_id or not shown:
            self.shut_down()  # what was typed belongs to the finding that is leaving
            self._tasks.cancel("load")
            self._body.hide()
            self.biopsy.set_open(False)
            self.heading.clear()
            self.hint.setText("" if shown else "Accept a finding to describe it.")
        self._finding_id = shown
        if shown and study and image and finding:
            self._study_id = study.id
            self._suggested = lexicon.known_terms(image.info.modality, finding.suggested)
            signed = study.status == ReadingStatus.SIGNED
            self.hint.setText("The report is signed: changes here do not alter it." * signed)
            self._load()
        self.hint.setVisible(bool(self.hint.text()))

    def shut_down(self) -> None:
        for field in (self.note, self.nipple, self.size_mm):
            field.flush()

    def _load(self) -> None:
        db, finding_id = self._db, self._finding_id

        def read() -> tuple[Lesion | None, list[lesions.Link]]:
            lesion = lesions.lesion_of(db, finding_id)
            return lesion, lesions.links(db, finding_id) if lesion else []

        self._tasks.run(read, lambda found: self._show(*found), key="load", failed=self._fail)

    def _show(self, lesion: Lesion | None, links: list[lesions.Link]) -> None:
        self._body.setVisible(lesion is not None)
        if lesion is None:
            return
        self.heading.setText(f"{lexicon.BREASTS[lesion.side]} · no. {lesion.number} in the report")
        self.growth.setText(phrases.sentence(phrases.change(lesion)))
        self.growth.setVisible(lesion.earlier is not None)
        self._show_position(lesion)
        self._show_descriptors(lesion)
        self.note.show_text(lesion.stated.note)
        self._show_links(links)
        self.biopsy.show_results(lesion.biopsies)

    def _show_position(self, lesion: Lesion) -> None:
        stated, reported = lesion.stated, lesion.details
        hours = {f"{hour} o'clock": hour for hour in range(1, 13)}
        proposed = stated.clock is None and reported.clock and f"{reported.clock} o'clock"
        _offer(self.clock, stated.clock, proposed or "", hours, (None, 0))
        for field, name, terms in (
            (self.region, "quadrant", lexicon.REGIONS),
            (self.third, "depth", lexicon.DEPTHS),
        ):
            value = getattr(stated, name)
            proposal = "" if value else getattr(reported, name)
            _offer(field, value, proposal, {term: term for term in terms}, ("", OMITTED))
        self.nipple.show_length(stated.nipple_mm, lesion.proposed.nipple_mm)
        self.size_mm.show_length(stated.size_mm, lesion.proposed.size_mm)
        for placed in (self.clock, self.region, self.third, self.nipple):
            self._form.setRowVisible(placed, lesion.modality != Modality.HISTOLOGY)

    def _show_descriptors(self, lesion: Lesion) -> None:
        if lesion.modality != self._modality:
            self._modality = lesion.modality
            for field in self.descriptors.values():
                self._form.removeRow(field)
            self.descriptors = {
                n: choice(n, t) for n, t in lexicon.DESCRIPTORS[self._modality].items()
            }
            before: QWidget = self.size_mm
            for name, field in self.descriptors.items():
                self._form.insertRow(self._form.rowCount() - 3, name.split()[0].title(), field)
                field.activated.connect(partial(self._pick, name))
                self.setTabOrder(before, field)
                before = field
        stated = lesion.stated.descriptors
        for name, field in self.descriptors.items():
            field.choose(stated.get(name, ""))
        open_terms = [f"{n} {term}" for n, term in self._suggested.items() if n not in stated]
        self.suggestion.setText(f"The model suggests {', '.join(open_terms)}.")
        self._suggested = {n: term for n, term in self._suggested.items() if n not in stated}
        for part in (self.suggestion, self.take):
            self._form.setRowVisible(part, bool(open_terms))

    def _show_links(self, links: list[lesions.Link]) -> None:
        row = self.links.currentRow()
        self.links.clear()
        for link in links:
            item = QListWidgetItem(link.label)
            item.setData(_FINDING, link.finding_id)
            item.setCheckState(Qt.CheckState.Checked if link.linked else Qt.CheckState.Unchecked)
            self.links.addItem(item)
        self.links.setCurrentRow(row)
        self.links.setFixedHeight(min(len(links), 5) * self.links.sizeHintForRow(0) + 6)
        for part in (self.links, self._links_title):
            part.setVisible(bool(links))

    def _state(self, name: str, value: object) -> None:
        changes: dict[str, Any] = {name: value}
        self._restate(lambda details: replace(details, **changes))

    def _pick(self, name: str, _: int) -> None:
        self._describe({name: self.descriptors[name].value})

    def _describe(self, terms: Mapping[str, str]) -> None:
        def change(details: Details) -> Details:
            merged = {**details.descriptors, **terms}
            return replace(details, descriptors={n: term for n, term in merged.items() if term})

        self._restate(change)

    def _restate(self, change: Callable[[Details], Details]) -> None:
        reader = self._context.reader
        self._store(partial(lesions.restate, self._db, self._finding_id, change, reader))

    def _link(self, item: QListWidgetItem) -> None:
        other, reader = item.data(_FINDING), self._context.reader
        if item.checkState() == Qt.CheckState.Checked:
            self._store(partial(lesions.link, self._db, self._finding_id, other, reader))
        else:
            self._store(partial(lesions.unlink, self._db, other, reader))

    def _record(self, biopsy: Biopsy) -> None:
        biopsy = replace(biopsy, finding_id=self._finding_id, reader=self._context.reader)
        self._store(partial(lesions.record_biopsy, self._db, biopsy), self.biopsy.set_open)

    def _store(self, write: Callable[[], None], then: Callable[[bool], None] | None = None) -> None:
        study_id = self._study_id

        def stored(_: None) -> None:
            if then:
                then(False)
            self._context.study_changed.emit(study_id)

        self._tasks.run(write, stored, failed=self._fail)
        self._load()  # also after a failure, so that the form shows what is really stored

    def _fail(self, message: str) -> None:
        self._context.say(message, "error")

    def _connect(self) -> None:
        for name, field in (
            ("clock", self.clock),
            ("quadrant", self.region),
            ("depth", self.third),
        ):
            field.activated.connect(lambda _, n=name, f=field: self._state(n, f.value))
        self.nipple.edited.connect(partial(self._state, "nipple_mm"))
        self.size_mm.edited.connect(partial(self._state, "size_mm"))
        self.note.edited.connect(partial(self._state, "note"))
        self.links.itemChanged.connect(self._link)
        self.biopsy.recorded.connect(self._record)

    def _lay_out(self) -> None:
        fields, self._body = QWidget(), QWidget()
        self._links_title = plain_label("The same lesion as", "muted")
        self._form = form_on(fields)
        self._form.setVerticalSpacing(4)
        for name, field in {
            "Clock": self.clock,
            "Region": self.region,
            "Depth": self.third,
            "Nipple, mm": self.nipple,
            "Size, mm": self.size_mm,
        }.items():
            self._form.addRow(name, field)
        for whole in (self.suggestion, self.take, self.note):
            self._form.addRow(whole)
        body, column = QVBoxLayout(self._body), QVBoxLayout(self)
        body.setContentsMargins(0, 0, 0, 0)
        column.setContentsMargins(0, 6, 4, 0)
        for part in (self.heading, self.growth, self._links_title, self.links, fields, self.biopsy):
            body.addWidget(part)
        column.addWidget(self.hint)
        column.addWidget(self._body)
        column.addStretch(1)


def _offer(
    field: Choice, stated: object, proposal: str, terms: Mapping[str, object], ends: tuple
) -> None:
    """`ends` are the values that take the proposal and that leave it out."""
    first = f"{proposal} (proposed)" if proposal else "As proposed" if stated != ends[0] else "–"
    field.offer([(first, ends[0]), *terms.items(), ("Leave out", ends[1])])
    field.choose(stated)
