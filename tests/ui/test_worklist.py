from datetime import date

import pytest

from tests.records.fakes import add_study, analysis, candidate
from tests.ui.desk import wait_until
from workstation.domain.image import Modality, Patient
from workstation.records import studies, worklist
from workstation.ui.worklist.model import PAGE
from workstation.ui.worklist.panel import Worklist


@pytest.fixture
def panel(qtbot, context):
    made = Worklist(context)
    qtbot.addWidget(made)
    return made


def ids(panel):
    panel.refresh()
    wait_until(lambda: not panel.model.busy)
    return [panel.model.entry(row).study_id for row in range(panel.model.rowCount())]


def test_search_sort_and_filters(context, panel):
    db = context.database
    old = add_study(db, Patient("1", "Ёлкина^Анна"), result=analysis(candidate(9, 9)))
    recent = add_study(db, Patient("2", "Test^B"), day=date.today(), modality=Modality.US)
    signed = add_study(db, Patient("3", "Test^C"), result=analysis())
    studies.set_summary(db, old, 0.9, {}, "")
    studies.set_summary(db, signed, 0.1, {}, "")
    studies.set_report_state(db, signed, True, "4A")
    assert ids(panel) == [signed, recent, old]
    for box, choice, expected in [
        ("Status", "Signed", [signed]),
        ("Status", "Not analysed", [recent]),
        ("Modality", "Ultrasound", [recent]),
        ("Date", "Today", [recent]),
        ("Date", "Between…", [recent]),
        ("BI-RADS", "BI-RADS 4", [signed]),
        ("Sort", "Most suspicious first", [old, signed, recent]),
    ]:
        panel.filters.clear()
        panel.filters.boxes[box].setCurrentText(choice)
        assert ids(panel) == expected, choice
    panel.filters.search.setText("ёлк")
    assert ids(panel) == [old] and panel.count.text() == "1 study found"


def test_rows_are_fetched_only_when_they_come_into_view(context, panel, monkeypatch):
    with context.database.write():
        first, *_ = [add_study(context.database, Patient(f"N{n}")) for n in range(5 * PAGE)]
    offsets, page = set(), worklist.page
    monkeypatch.setattr(worklist, "page", lambda *args: offsets.add(args[2]) or page(*args))
    panel.show()
    panel.refresh()
    wait_until(lambda: panel.model.rowCount() == 5 * PAGE)
    panel.view.scrollToBottom()
    wait_until(lambda: panel.model.entry(5 * PAGE - 1))
    assert panel.model.entry(5 * PAGE - 1).study_id == first
    assert offsets <= {0, PAGE, 4 * PAGE}


def test_next_study_skips_nothing_when_the_open_one_leaves_the_filter(context, panel):
    last, middle, _ = [add_study(context.database, Patient(f"N{n}")) for n in range(3)]
    panel.filters.boxes["Status"].setCurrentText("Unread")
    panel.mark_open(middle)
    ids(panel)
    studies.set_report_state(context.database, middle, True, "1")
    assert middle not in ids(panel)
    opened = []
    context.study_requested.connect(opened.append)
    panel.step(forward=True)
    assert opened == [last]


def test_a_search_entered_at_once_opens_its_own_result(context, panel):
    wanted, _ = [add_study(context.database, Patient(name)) for name in ("A17", "B28")]
    ids(panel)
    opened = []
    context.study_requested.connect(opened.append)
    panel.filters.search.setText("A17")
    panel.view.chosen.emit(0)
    wait_until(lambda: opened)
    assert opened == [wanted]
