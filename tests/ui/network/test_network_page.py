import socket
import time

import pytest
from PySide6.QtCore import Qt

from tests.pacs.conftest import archive, passwords  # noqa: F401 (fixtures)
from tests.pacs.servers import LOOPBACK, VIEWS, free_port, storescu, tripwire, write_study
from tests.pacs.test_round_trip import NOISE, accept_a_finding
from workstation.pacs.settings import Protocol
from workstation.records import worklist
from workstation.records.studies import load_study
from workstation.ui import tasks
from workstation.ui.network.page import NetworkPage

WAIT_MS = 90_000
NAME = "<b>O'Brien</b>"


@pytest.fixture
def pacs(archive):  # noqa: F811
    return archive("orthanc")


@pytest.fixture
def open_page(qtbot, context):
    pages = []

    def make():
        pages.append(page := NetworkPage(context))
        qtbot.addWidget(page)
        page.show()
        qtbot.waitUntil(lambda: bool(page.receiving.status.text()), timeout=WAIT_MS)
        return page

    yield make
    for page in pages:
        page.shut_down()


def wait(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=WAIT_MS)


def cells(table):
    item = table.topLevelItem(0)
    return [item.text(column) for column in range(table.columnCount())] if item else []


def save_server(qtbot, page, port, outcome="answers"):
    tab = page.servers
    tab.name.setText("PACS")
    tab.address.setText(f"{LOOPBACK}:{port}")
    tab.ae_title.setText("ORTHANC")
    tab.save()
    wait(qtbot, lambda: outcome in tab.status.text())


def search(qtbot, page, patient_id):
    page.tabs.setCurrentWidget(page.search)
    page.search.patient_id.setText(patient_id)
    qtbot.keyClick(page.search.patient_id, Qt.Key.Key_Return)
    wait(qtbot, lambda: page.search.table.values)
    page.search.table.choose(lambda _: True)


def test_retrieve_then_send_through_an_outage_and_a_restart(
    qtbot, context, open_page, pacs, tmp_path
):
    study_uid, files = write_study(tmp_path, views=VIEWS[:1], PatientName=NAME, PatientID="UI1")
    pacs.put(files)
    page = open_page()
    wait(qtbot, lambda: page.tabs.currentWidget() is page.servers)
    save_server(qtbot, page, pacs.dicom_port)
    search(qtbot, page, "UI1")
    assert cells(page.search.table)[0] == f"{NAME} · UI1"
    context.hide_identity(True)
    assert "Brien" not in str(cells(page.search.table))
    with qtbot.waitSignal(context.worklist_changed, timeout=WAIT_MS):
        page.search.retrieve_button.click()

    accept_a_finding(context.database, 1)
    page.show_study(load_study(context.database, 1))
    pacs.kill()
    with qtbot.waitSignal(page.summary_changed, timeout=WAIT_MS) as summary:
        page.sends.send_button.click()
    assert summary.args == ["1 send waiting"]
    wait(qtbot, lambda: "cannot be reached" in cells(page.sends.table)[-1])
    page.shut_down()

    pacs.start()
    page = open_page()
    wait(qtbot, lambda: page.sends.waiting == 1)
    page.sends.send_waiting(at_once=True)
    wait(qtbot, lambda: cells(page.sends.table)[-1] == "Sent")
    assert len(pacs.holds(study_uid)) > 1


def test_a_broken_retrieve_is_listed_and_resumes(qtbot, context, open_page, pacs, tmp_path):
    pacs.put(write_study(tmp_path, NOISE, VIEWS[:2], PatientID="UI2")[1])
    page = open_page()
    with tripwire(pacs.port(Protocol.GET), 1.7 * NOISE.nbytes, lambda: None) as port:
        save_server(qtbot, page, port)
        search(qtbot, page, "UI2")
        page.search.retrieve()
        wait(qtbot, lambda: page.search.unfinished.isVisible())
        assert "1 of 2 files" in cells(page.search.unfinished)[-1]
        assert context.messages[-1][1] == "error"
        assert worklist.count(context.database, worklist.Query()) == 0
        with qtbot.waitSignal(context.worklist_changed, timeout=WAIT_MS):
            page.search.resume()
    assert len(load_study(context.database, 1).images) == 2


def test_the_receiver_files_what_arrives(qtbot, context, open_page, tmp_path):
    page, port = open_page(), free_port()
    tab = page.receiving
    assert "off" in tab.status.text()
    tab.enabled.setChecked(True)
    tab.port.setValue(port)
    tab.apply()
    wait(qtbot, lambda: "at least one caller" in tab.status.text())
    tab.callers.setPlainText("SCANNER\n")
    with qtbot.waitSignal(page.summary_changed, timeout=WAIT_MS):
        tab.apply()
    page.shut_down()

    assert open_page().receiving.status.text() == f"Receiving on {LOOPBACK}:{port}."
    with qtbot.waitSignal(context.worklist_changed, timeout=WAIT_MS):
        titles = ("-aet", "SCANNER", "-aec", "BREAST_WS")
        assert storescu(port, write_study(tmp_path)[1], *titles) == 0
    wait(qtbot, lambda: len(load_study(context.database, 1).images) == 4)


def test_quitting_does_not_wait_for_a_silent_server(qtbot, open_page):
    page = open_page()
    with socket.create_server((LOOPBACK, 0)) as silent:
        save_server(qtbot, page, silent.getsockname()[1], "Calling")
        with silent.accept()[0]:
            start = time.monotonic()
            page.shut_down()
            tasks.close_all()
    assert time.monotonic() - start < 30  # the timeout is 60
