"""Opening files, correcting them, and looking after the database, from the window."""

from datetime import date

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from tests.builders import breast, write_dicom, write_mammogram
from tests.ui.desk import wait_until
from workstation.domain.image import Modality, Patient, Side
from workstation.records.backup import verify
from workstation.ui.filing.correction_form import CorrectionForm
from workstation.ui.filing.import_form import ImportForm, place_in

pytestmark = pytest.mark.usefixtures("model")


def write_pngs(folder, *names):
    for number, name in enumerate(names):
        Image.fromarray(np.roll(breast(bits=8), number, 0).astype(np.uint8)).save(folder / name)
    return folder


def test_bad_files_are_listed_with_their_reason_and_the_others_go_on(desk, tmp_path):
    good = write_mammogram(tmp_path / "good.dcm")
    (tmp_path / "cut.dcm").write_bytes(good.read_bytes()[:-5000])
    (tmp_path / "empty.dcm").touch()
    (tmp_path / "notes.txt").write_text("not an image")
    write_dicom(tmp_path / "ct.dcm", Modality="CT", SOPClassUID="1.2.840.10008.5.1.4.1.1.2")
    desk.start(*sorted(tmp_path.iterdir())).settle()
    table = desk.window.importer.notes.table
    rows = map(table.topLevelItem, range(table.topLevelItemCount()))
    reasons = {row.text(1): row.text(2) for row in rows}
    assert table.isVisible() and all(reasons.values())
    assert reasons.keys() == {"cut.dcm", "empty.dcm", "notes.txt", "ct.dcm"}
    assert len(desk.study.images) == 1 and len(desk.listed()) == 2


def test_files_open_by_drop_and_by_dialog(desk, tmp_path, monkeypatch):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(write_mammogram(tmp_path / "a.dcm"))])
    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    desk.start().window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *none))
    assert len(desk.settle().study.images) == 1
    second = str(write_mammogram(tmp_path / "b.dcm", "R"))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([second], ""))
    assert len(desk.press("Ctrl+O").settle().study.images) == 2


def test_the_form_asks_once_for_what_files_do_not_say(desk, tmp_path):
    form = desk.start(write_pngs(tmp_path, "x_RIGHT_CC.png", "other.png")).dialog(ImportForm)
    QTest.keyClicks(form.patient.patient_id, "77")
    QTest.keyClicks(form.patient.family, "Test")
    QTest.keyClicks(form.patient.born, "3/4/1960")
    form.modality.choose(Modality.MG)
    side, view = form.places[str(tmp_path / "other.png")]
    side.choose(Side.LEFT)
    view.choose("MLO")
    form.confirm()
    assert "year-month-day" in form.problem.text() and form.isVisible()
    form.patient.born.setText("1960-04-03")
    form.confirm()
    study = desk.settle().study
    assert study.patient == Patient("77", "Test", date(1960, 4, 3))
    assert [(i.info.side, i.info.view) for i in study.images] == [("L", "MLO"), ("R", "CC")]


def test_no_file_name_is_shown_while_identity_is_hidden(desk, tmp_path):
    desk.start().press("Ctrl+I").window.importer.open([write_pngs(tmp_path, "Jane Roe.png")])
    text = desk.settle().visible_text()
    assert "Show identities first" in text and "Roe" not in text
    assert not desk.window.findChildren(ImportForm) and desk.worklist() == []


def test_nameless_files_stay_apart_and_a_cancelled_form_imports_nothing(desk, tmp_path):
    desk.start(write_pngs(tmp_path, "a.png", "b.png")).dialog(ImportForm).reject()
    assert desk.settle().worklist() == []
    desk.window.importer.open([tmp_path])
    form = desk.dialog(ImportForm)
    form.modality.choose(Modality.US)
    form.confirm()
    assert len(desk.settle().worklist()) == 2


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("P_1_LEFT_CC.png", ("L", "CC")),
        ("3-rmlo.tif", ("R", "MLO")),
        ("LCC/scan.png", (None, "")),
        ("carl cc.png", (None, "")),
        ("LCC_vs_RCC.png", (None, "")),
    ],
)
def test_a_file_name_suggests_a_side_only_where_it_is_plain(name, place):
    assert place_in(name) == place


def test_a_correction_keeps_the_decisions(desk, tmp_path):
    desk.start(write_mammogram(tmp_path / "a.dcm", "L")).settle().press("N", "A").settle()
    form = desk.press("Ctrl+E").dialog(CorrectionForm)
    form.patient.family.setText("Corrected")
    form.images[desk.study.images[0].id][1].choose(Side.RIGHT)
    form.confirm()
    assert desk.settle().worklist()[0].startswith("Corrected, Patient")
    assert any("R CC" in row and "Accepted" in row for row in desk.listed())


def test_two_people_with_one_id_are_shown_as_a_conflict_until_merged(desk, tmp_path):
    write_mammogram(tmp_path / "a.dcm")
    write_mammogram(tmp_path / "b.dcm", PatientName="Test^Other", StudyInstanceUID="1.2.3")
    desk.start(tmp_path).settle()
    assert "kept apart" in desk.window.importer.notes.results[0].message
    assert "Another patient has this name or id" in desk.findings.header.text
    form = desk.press("Ctrl+E").dialog(CorrectionForm)
    form.action.setCurrentIndex(form.action.findText("Same person", Qt.MatchFlag.MatchStartsWith))
    form.confirm()
    assert all(row.startswith("Test, Patient") for row in desk.settle().worklist())
    assert "Another patient" not in desk.findings.header.text


def test_backup_and_then_deletion(desk, tmp_path, home):
    desk.start(write_mammogram(tmp_path / "a.dcm")).settle()
    archived = desk.study.images[0].path
    desk.window.housekeeping.back_up(tmp_path / "backup")
    assert desk.settle().said[-1][1].startswith("Backed up and verified")
    verify(tmp_path / "backup")

    for answer, remaining in (("Cancel", 1), ("Delete", 0)):
        desk.window.housekeeping.ask_delete(desk.study)
        buttons = desk.dialog(QMessageBox).buttons()
        next(each for each in buttons if answer in each.text()).click()
        assert len(desk.settle().worklist()) == remaining
    assert desk.study is None and not archived.exists()
    assert "No study is open" in desk.restart().visible_text()


def test_a_watched_folder_feeds_the_worklist_without_taking_the_screen(desk, tmp_path):
    write_mammogram(tmp_path / "a.dcm")
    desk.start().window.housekeeping.watch(tmp_path)
    wait_until(lambda: desk.reading.worklist.model.rowCount() == 1)
    assert "2 marks" in desk.settle().worklist()[0]
    assert desk.study is None and "Watching a folder" in desk.visible_text()
