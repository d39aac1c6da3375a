"""The reading loop, by keyboard, in the real window."""

import sys
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from tests.builders import write_mammogram, write_report
from tests.records.fakes import analysis, square
from tests.ui.desk import wait_until
from workstation.domain.analysis import Analysis, Status
from workstation.domain.finding import Verdict
from workstation.records import findings
from workstation.records.database import DISK_FULL, StorageError
from workstation.ui.shortcuts import ShortcutList

UNDECIDED, ACCEPTED, REJECTED = Verdict


@pytest.fixture
def image(tmp_path):
    return write_mammogram(tmp_path / "a.dcm")


@pytest.fixture
def reading(desk, model, image):
    return desk.start(image).settle()


def verdicts(desk):
    return [row.finding.verdict for row in desk.findings.list.rows]


def test_keys_decide_undo_and_redo(reading):
    reading.press("N", "A", "N", "R").settle()
    assert verdicts(reading) == [ACCEPTED, REJECTED]
    assert "all decided" in reading.findings.tally.text()
    assert "Started" in reading.worklist()[0]
    assert verdicts(reading.press("U").settle()) == [ACCEPTED, UNDECIDED]
    assert verdicts(reading.press("Shift+U").settle()) == [ACCEPTED, REJECTED]


def test_no_key_decides_on_what_is_not_selected_or_not_on_screen(reading):
    reading.press("A").settle()
    reading.press("N", "Ctrl+6", "A", "R", "Ctrl+1").settle()
    assert verdicts(reading) == [UNDECIDED, UNDECIDED]


def test_typing_in_a_field_decides_nothing(reading):
    reading.press("N", "Ctrl+F", "R", "A").settle()
    assert reading.reading.worklist.filters.search.text() == "ra"
    reading.findings.tabs.currentWidget().findChild(QComboBox).setFocus()
    reading.press("R").settle()
    assert verdicts(reading) == [UNDECIDED, UNDECIDED]


def test_a_finding_is_described_by_keyboard_alone(reading):
    reading.press("N", "A", "E")
    wait_until(lambda: reading.findings.details.made.clock.hasFocus())
    reading.press("3", "Esc").settle()
    assert reading.window.session.finding.details.clock == 3
    assert reading.findings.list.hasFocus()


def test_a_restart_shows_what_was_left(reading):
    reading.window.housekeeping.set_reader("Reader One")
    reading.settle().press("N", "A", "N", "R", "F9")
    reading.reading.viewer.outline_drawn.emit(reading.study.images[0].id, square(30, 15))
    before, selected = reading.settle().listed(), reading.window.session.selected

    reading.restart()
    assert reading.listed() == before and len(before) == 3
    assert reading.window.session.selected == selected
    assert reading.window.session.finding.decision.reader == "Reader One"
    assert not reading.reading.worklist.isVisible()


def test_an_edited_outline_is_stored_and_a_drawn_finding_can_be_removed(reading):
    viewer, first = reading.reading.viewer, reading.findings.list.rows[0].finding
    viewer.outline_edited.emit(first.id, square(20, 30, 12))
    viewer.outline_drawn.emit(first.image_id, square(30, 15))
    assert reading.settle().listed()[-1].startswith("D1")
    reading.press("Shift+Del").settle()
    stored = findings.findings_of(reading.window.context.database, first.image_id)
    assert [each.drawn for each in stored] == [False] * 3
    assert stored[0].outline == square(20, 30, 12)


def test_lowering_the_threshold_adds_weak_candidates_and_renumbers_nothing(reading):
    before = reading.listed()
    reading.press(*["["] * 8).settle()
    assert reading.listed()[:2] == before
    assert "Weak" in reading.listed()[2]


def test_a_decision_that_cannot_be_stored_never_looks_stored(reading, monkeypatch):
    tried = threading.Event()

    def full(*_):
        tried.wait(60)
        raise StorageError(DISK_FULL)

    monkeypatch.setattr(findings, "decide", full)
    reading.press("N", "A")
    assert "Storing…" in reading.listed()[0] and "Accepted" not in reading.listed()[0]
    reading.window.close()
    tried.set()
    reading.settle()
    assert "To decide" in reading.listed()[0]
    assert "NOT stored. The disk is full" in reading.visible_text()  # so the window stayed open


def test_quitting_straight_after_a_key_keeps_the_decision(reading):
    reading.press("N", "A", "Ctrl+Q")
    wait_until(lambda: not reading.window.isVisible())
    reading.stop()
    assert verdicts(reading.start().settle()) == [ACCEPTED, UNDECIDED]


def test_analysis_shows_progress_and_can_be_cancelled_and_asked_for_again(desk, model, image):
    model.released.clear()
    header = desk.start(image).findings.header
    wait_until(lambda: header.bar.isVisible() and header.bar.value() == 50)
    assert desk.findings.tally.text() == "No result yet"
    header.cancel.click()
    desk.settle()
    assert "Not analysed" in header.text and "Not analysed" in desk.worklist()[0]
    model.released.set()
    assert len(desk.press("F5").settle().listed()) == 2


def test_no_failure_looks_like_no_findings(desk, model, image):
    desk.start(image).settle()
    outcomes = {
        "The model marked nothing": analysis(),
        "Analysis failed (L CC). Broken": Analysis(Status.FAILED, error="Broken"),
        "No model (L CC). Doppler": Analysis(Status.UNSUPPORTED, error="Doppler"),
        "Unfamiliar image (L CC). Blank": replace(analysis(), unfamiliar="Blank"),
    }
    lines = set()
    for words, model.result in outcomes.items():
        text = desk.press("F5").settle().visible_text()
        assert [each for each in outcomes if each in text] == [words]
        assert ("Suspicion" in text) == (words == "The model marked nothing")
        lines.add(desk.worklist()[0])
    assert len(lines) == 4


def test_held_marks_show_nowhere_until_the_first_look_is_over(desk, model, image):
    desk.start()
    desk.reading.viewer.preferences.set(hold_marks=True)
    desk.window.importer.open([image])
    desk.settle().press("N", "A").settle()
    assert desk.listed() == [] and "Suspicion" not in desk.visible_text()
    assert "Marks held back" in desk.worklist()[0] and "0.8" not in desk.worklist()[0]
    desk.press("C").settle()
    assert verdicts(desk) == [UNDECIDED, UNDECIDED] and "2 marks" in desk.worklist()[0]


def test_one_key_hides_identity_on_every_page(desk, model, tmp_path):
    named = {"PatientName": "<b>O'Brien</b>", "PatientID": "ID-4711"}
    write_mammogram(tmp_path / "a.dcm", **named)
    write_report(tmp_path / "OBrien.dcm", "O'Brien is well.", **named)
    desk.start(tmp_path).settle()
    assert "<b>O'Brien</b>" in desk.findings.header.text
    assert "is well" in desk.findings.documents.text.toPlainText()
    desk.press("Ctrl+I")
    for page in desk.window.pages:
        desk.window.go(page)
        shown = desk.settle().visible_text() + str(desk.worklist())
        assert "Brien" not in shown and "4711" not in shown, page
    assert "Brien" not in desk.findings.documents.text.toPlainText()
    assert "Brien" not in desk.window.importer.notes.table.topLevelItem(0).text(1)
    assert "Brien" not in desk.restart().visible_text()


def test_the_prior_comes_along_and_the_next_study_is_read_ahead(desk, model, tmp_path):
    for number, day in enumerate(["20200101", "20240101"]):
        write_mammogram(tmp_path / f"{number}.dcm", StudyInstanceUID=f"1.2.{number}", StudyDate=day)
    ahead = []
    desk.start(tmp_path).window.session.next_loaded.connect(ahead.append)
    case = desk.settle().window.session.case
    assert (case.study.date.year, case.prior.date.year) == (2024, 2020)
    assert ahead[-1].study.id == case.prior.id
    assert desk.press("PgDown").settle().study.id == case.prior.id
    assert desk.press("PgDown").settle().said[-1][1] == "There is no next study in the list."
    assert desk.press("PgUp").settle().study.id == case.study.id


def test_an_unexpected_error_is_shown_and_logged_without_patient_data(reading, home, monkeypatch):
    reading.press("N", "A").settle()
    patient = reading.study.patient
    with monkeypatch.context() as patch:
        patch.setattr(sys, "excepthook", reading.error_hook)
        patch.setattr(reading.findings, "step", lambda _: {}[patient.name])
        reading.press("N").settle()
    assert "Unexpected error (KeyError)" in reading.visible_text()
    log = (home / "errors.log").read_text()
    assert "KeyError" in log and "menus.py" in log and patient.name not in log
    assert verdicts(reading.press("Ctrl+D", "N", "R").settle()) == [ACCEPTED, REJECTED]
    assert "Unexpected" not in reading.visible_text()


def test_every_key_is_listed_and_has_one_meaning(reading):
    tree = reading.press("F1").dialog(ShortcutList).tree
    rows = tree.findItems("", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive)
    keys = [key for row in rows if row.parent() for key in row.text(0).split("  or  ")]
    assert {"A", "R", "N", "U", "C", "Ctrl+I", "F1"} <= set(keys)
    assert len(keys) == len(set(keys))


def test_every_page_fits_a_small_laptop(reading):
    reading.press("N", "A", "E")
    for page in reading.window.pages:
        reading.window.go(page)
        least = reading.settle().window.minimumSizeHint()
        assert least.width() <= 1366 and least.height() <= 700, page
