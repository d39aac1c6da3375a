"""The real window with the shipped model and nothing stood in for."""

import json

from benchmarks.soak_window import soak
from tests.builders import write_mammogram
from workstation.domain.finding import Verdict
from workstation.domain.image import Side
from workstation.imaging.phantoms.mammogram import mammogram


def test_open_analyse_accept_reject_restart_export(desk, qtbot, tmp_path):
    for view in ("CC", "MLO"):
        pixels = mammogram(Side.LEFT, view, (832, 640), seed=1, mass=17.0).pixels
        write_mammogram(tmp_path / f"{view}.dcm", "L", view, pixels)
    desk.start(tmp_path).settle()
    assert len(desk.listed()) >= 2, desk.visible_text()

    desk.press("N", "A", "N", "R").settle()
    left = desk.listed()
    accepted, rejected = (row.finding for row in desk.findings.list.rows[:2])
    assert (accepted.verdict, rejected.verdict) == (Verdict.ACCEPTED, Verdict.REJECTED)

    assert desk.restart().listed() == left
    assert [desk.study.finding(each.id) for each in (accepted, rejected)] == [accepted, rejected]

    page = desk.press("Ctrl+2").settle().window.pages["Report"].widget()
    for kind in ("pdf", "json"):
        with qtbot.waitSignal(page.exported, timeout=120_000):
            page.export_to(kind, tmp_path / f"report.{kind}")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    images = json.loads((tmp_path / "report.json").read_text())["images"]
    verdicts = {row["finding"]: row["verdict"] for image in images for row in image["findings"]}
    assert (verdicts[accepted.id], verdicts[rejected.id]) == ("accepted", "rejected")


def test_switching_and_quitting_in_mid_analysis(tmp_path):
    counts = soak(tmp_path, rounds=3)
    assert counts["marks checked"] and counts["quits in mid-analysis"] >= 1
