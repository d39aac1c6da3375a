import pytest
from PySide6.QtCore import Qt

from tests.builders import write_mammogram
from tests.records.fakes import add_study, analysis, candidate
from tests.training.learning.clinic import clinic, fill_database, install_base
from workstation.domain.finding import Verdict
from workstation.reading.importing import import_files
from workstation.records.analyses import save_analysis
from workstation.records.findings import decide
from workstation.records.studies import load_study
from workstation.ui.insight.page import InsightPage
from workstation.ui.insight.similar import SimilarPanel


def wait(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)


@pytest.fixture
def page(qtbot, context, home, monkeypatch, tmp_path):
    install_base(home, monkeypatch, tmp_path)
    qtbot.addWidget(made := InsightPage(context))
    return made


def test_an_empty_database_says_so(qtbot, page):
    page.show()
    page.learning.learn_button.click()
    wait(qtbot, lambda: "Too few decisions" in page.learning.verdict.text())
    assert not page.learning.switch_button.isVisible()
    assert not page.table.values and not page.plots.by_score.listDataItems()


def test_audit_learn_switch_and_switch_back(qtbot, context, page):
    made = clinic(100)
    fill_database(context.database, made)
    page.show()
    wait(qtbot, lambda: page.table.values)
    (curve,) = page.plots.over_time["False marks per image"].listDataItems()
    assert curve.yData == pytest.approx([sum(made.decided & ~made.accepted) / 100])

    panel = page.learning
    panel.learn_button.click()
    wait(qtbot, panel.switch_button.isVisible)
    assert "Candidate:" in panel.comparison.text()
    with qtbot.waitSignal(context.models_changed, timeout=90_000):
        panel.switch_button.click()
    wait(qtbot, panel.back_button.isVisible)
    assert panel.model.text() == "Reading with fake 1+local.1"
    panel.back_button.click()
    wait(qtbot, lambda: panel.model.text() == "Reading with fake 1")
    assert not panel.back_button.isVisible()


def test_similar_findings_follow_the_selection(qtbot, context, tmp_path):
    db = context.database
    (past,) = import_files(db, [write_mammogram(tmp_path / "a.dcm", PatientName="<b>O'Brien</b>")])
    save_analysis(db, past.image_id, analysis(candidate(20, 48)))
    decide(db, load_study(db, past.study_id).findings[0].id, Verdict.ACCEPTED, "reader")
    study = load_study(db, add_study(db, result=analysis(candidate(22, 50))))
    qtbot.addWidget(panel := SimilarPanel(context))
    panel.show_finding(study, study.images[0], study.findings[0])
    panel.show()
    wait(qtbot, panel.list.count)
    item = panel.list.item(0)
    assert item.text().startswith("Accepted · no biopsy") and "<b>O'Brien</b>" in item.text()
    wait(qtbot, lambda: item.icon().pixmap(56).toImage().pixelColor(28, 28).value())
    context.hide_identity(True)
    assert "Brien" not in item.text()

    panel.list.setCurrentRow(0)
    with qtbot.waitSignal(context.study_requested) as opened:
        qtbot.keyClick(panel.list, Qt.Key.Key_Return)
    assert opened.args == [past.study_id]
    panel.show_finding(study, None, None)
    assert panel.list.count() == 0
