import threading

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

from tests.records.fakes import candidate
from tests.reports.studies import draw, mammography, result, sign
from workstation.domain.finding import Verdict
from workstation.domain.report import Category, Section
from workstation.reading import reporting
from workstation.records import findings, reports
from workstation.records.analyses import save_analysis
from workstation.records.studies import load_study
from workstation.ui.reporting import page as page_module
from workstation.ui.reporting.details import DetailsForm
from workstation.ui.reporting.letterhead import LetterheadForm
from workstation.ui.reporting.page import ReportPage
from workstation.ui.reporting.timeline import Timeline

WAIT_MS = 60_000
NAME = "<b>O'Brien</b>"
OTHER = {"StudyInstanceUID": "2.25.9", "PatientID": "P2", "PatientName": "B^B"}


@pytest.fixture
def db(context):
    return context.database


@pytest.fixture
def study(db, tmp_path):
    return mammography(db, tmp_path, ["LCC", "LMLO"], PatientName=NAME)


@pytest.fixture
def opened(qtbot, context):
    def make(kind):
        widget = kind(context)
        qtbot.addWidget(widget)
        widget.resize(1366, 700)
        widget.show()
        return widget

    return make


@pytest.fixture
def settle(qtbot):
    return lambda widget: qtbot.waitUntil(lambda: not widget.busy, timeout=WAIT_MS)


def pick(field, value):
    field.choose(value)
    field.activated.emit(field.currentIndex())


def show_finding(form, db, study_id, finding_id):
    study = load_study(db, study_id)
    finding = study.finding(finding_id)
    form.show_finding(study, study.image(finding.image_id), finding)


def test_a_report_is_written_signed_added_to_and_exported(
    qtbot, opened, settle, db, study, tmp_path, monkeypatch
):
    draw(db, study.images[0])
    page = opened(ReportPage)
    page.show_study(study)
    settle(page)
    signing, management = page.signing, page.passages[Section.MANAGEMENT]
    assert NAME in page.title.text() and not signing.sign.isEnabled()
    pick(page.fields.categories["L"], Category("3"))
    settle(page)
    assert "six months" in management.text.toPlainText()
    qtbot.keyClicks(management.text, "Agreed. ")
    pick(page.fields.categories["L"], Category("4A"))
    management.text.flush()
    settle(page)
    assert management.keep.isVisible() and "Agreed." in management.text.toPlainText()
    assert "fields changed" in signing.blocking.text()
    management.reset.click()
    settle(page)
    assert "biopsy" in management.text.toPlainText()
    assert "composition" in signing.warnings.text() and not signing.sign.isEnabled()
    signing.acknowledge.click()
    signing.sign.click()
    settle(page)
    assert reports.load_signed(db, study.id) is None  # it takes a second press
    signing.sign.click()
    settle(page)
    assert reports.load_signed(db, study.id).form.left == "4A"
    assert management.text.isReadOnly() and not page.fields.isEnabled()

    qtbot.keyClicks(signing.addendum, "Later.")
    page.shut_down()
    settle(page)
    page = opened(ReportPage)  # as after a restart
    page.show_study(study)
    settle(page)
    signing = page.signing
    assert signing.addendum.toPlainText() == "Later." and not page.report.addenda
    signing.add.click()
    signing.add.click()
    settle(page)
    assert [each.text for each in page.report.addenda] == ["Later."]
    assert signing.addendum.toPlainText() == ""
    qtbot.waitUntil(lambda: bool(page.preview.pages), timeout=WAIT_MS)

    threads, export = [], page_module.export
    monkeypatch.setattr(
        page_module, "export", lambda *a: threads.append(threading.current_thread()) or export(*a)
    )
    with qtbot.waitSignal(page.exported, timeout=WAIT_MS):
        page.export_to("pdf", tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert threads != [threading.main_thread()]
    next(each for each in page.findChildren(QPushButton) if each.text() == "Copy text").click()
    assert "BI-RADS 4A" in QApplication.clipboard().text()


def test_words_being_typed_stay_with_their_own_patient(qtbot, opened, settle, db, study, tmp_path):
    other = mammography(db, tmp_path, ["LCC"], **OTHER)
    page = opened(ReportPage)
    page.show_study(study)
    settle(page)
    qtbot.keyClicks(page.fields.indication, "Lump")
    page.show_study(study)  # a reload, as when an analysis ends
    settle(page)
    qtbot.keyClicks(page.fields.indication, " left")
    page.show_study(other)
    settle(page)
    assert reports.load_form(db, study.id).indication == "Lump left"
    assert reports.load_form(db, other.id).indication == page.fields.indication.toPlainText() == ""


def test_hiding_the_identity_clears_the_title_and_the_preview(qtbot, opened, context, study):
    page = opened(ReportPage)
    page.show_study(study)
    qtbot.waitUntil(lambda: bool(page.preview.pages), timeout=WAIT_MS)
    named = page.preview.pages
    context.hide_identity(True)
    assert NAME not in page.title.text() and not page.preview.pages
    qtbot.waitUntil(lambda: bool(page.preview.pages), timeout=WAIT_MS)
    assert page.preview.pages[0] != named[0]


def test_the_details_form_stores_links_and_records_a_biopsy(qtbot, opened, settle, db, study):
    suggested = candidate(60, 84, descriptors={"shape": "irregular"})
    save_analysis(db, study.images[0].id, result(suggested))
    first = load_study(db, study.id).findings[0].id
    form = opened(DetailsForm)
    show_finding(form, db, study.id, first)
    assert "Accept" in form.hint.text() and not form.note.isVisible()
    findings.decide(db, first, Verdict.ACCEPTED, "Reader")
    second = draw(db, study.images[1], 60, 50)
    show_finding(form, db, study.id, first)
    settle(form)
    assert form.region.currentText() == "outer (proposed)" and not form.descriptors["shape"].value
    form.take.click()
    pick(form.descriptors["margin"], "spiculated")
    qtbot.keyClicks(form.size_mm, "12,5")
    qtbot.keyClicks(form.note, NAME)
    show_finding(form, db, study.id, second)
    settle(form)
    assert form.note.toPlainText() == form.size_mm.text() == ""

    form.links.item(0).setCheckState(Qt.CheckState.Checked)
    form.biopsy.opener.click()
    form.biopsy.record.click()
    assert "result" in form.biopsy.problem.text()
    form.biopsy.outcome.choose("malignant")
    form.biopsy.record.click()
    settle(form)
    [lesion] = reporting.compose(db, study.id).lesions
    assert (lesion.details.size_mm, lesion.details.note) == (12.5, NAME)
    assert lesion.details.descriptors == {"shape": "irregular", "margin": "spiculated"}
    assert lesion.biopsies[0].outcome == "malignant" and "o'clock" in form.clock.currentText()


def test_the_timeline_shows_plain_text_and_opens_a_study(qtbot, opened, context, db, study):
    sign(db, study, reader=NAME)
    page = opened(Timeline)
    page.show_study(study)
    qtbot.waitUntil(lambda: bool(page.events), timeout=WAIT_MS)
    labels = page.findChildren(QLabel)
    assert f"Report signed by {NAME}" in [label.text() for label in labels]
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}
    with qtbot.waitSignal(context.study_requested) as asked:
        page.findChild(QPushButton).click()
    assert asked.args == [study.id]


def test_the_letterhead_and_its_logo_reach_the_report(qtbot, opened, db, study, tmp_path):
    page = opened(ReportPage)
    form = LetterheadForm(db, page)
    form.set_logo(tmp_path / "0.dcm")
    assert "not a picture" in form.problem.text()
    Image.new("RGB", (900, 300), "red").save(tmp_path / "logo.jpg")
    form.set_logo(tmp_path / "logo.jpg")
    form.clinic.setText("Example Clinic")
    form.confirm()
    page.show_study(study)
    qtbot.waitUntil(lambda: bool(page.preview.pages), timeout=WAIT_MS)
    sheet = page.preview.pages[0]
    corner = sheet.pixelColor(sheet.width() // 7, round(sheet.height() * 0.09))
    assert page.report.letterhead.clinic == "Example Clinic"
    assert corner.red() > 200 > 50 > corner.green()
