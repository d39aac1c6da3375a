import json

import cv2
import pytest

from tests.builders import write_mammogram
from workstation.cli.main import main
from workstation.domain.finding import Verdict
from workstation.domain.geometry import Outline
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.reading.workspace import Workspace


@pytest.fixture
def listed(capsys):
    def run(*words):
        capsys.readouterr()
        assert main(["list", "--json", *words]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def test_import_analyses_and_repeating_it_keeps_the_readers_work(tmp_path, listed):
    phantom = mammogram("L", "CC", shape=(832, 640), mass=18)
    cv2.imwrite(str(tmp_path / "a.png"), (phantom.pixels >> 4).astype("uint8"))
    given = ["--modality=mg", "--patient=Doe^Jane", "--patient-id=J1", "--side=left", "--view=cc"]
    assert main(["import", str(tmp_path), *given, "--no-analysis"]) == 0
    assert [(line["analysis"], line["suspicion"]) for line in listed()] == [("not-analysed", None)]
    assert main(["import", str(tmp_path)]) == 0
    with Workspace() as ws:
        review = ws.review(1)
        [image] = review.study.images
        assert (image.info.side, image.info.view, image.analysis.status) == ("L", "CC", "ok")
        review.decide(image.findings[0].id, Verdict.REJECTED)
        x, y = phantom.lesion
        drawn = review.draw(1, Outline.of([(x - 30, y - 30), (x + 30, y - 30), (x, y + 40)]))
        assert ws.classify(drawn.id).wait(120)
        left = review.reload()
        assert left.finding(drawn.id).model == image.analysis.model
        assert main(["import", str(tmp_path)]) == 0
        assert review.reload().findings == left.findings
    [line] = listed()
    assert (line["patient"], line["images"], line["status"]) == ("Doe^Jane", 1, "started")


def test_list_prints_one_line_a_study_whatever_the_name(tmp_path, listed, capsys):
    assert listed() == []
    for number, name in enumerate(["Иванова^Анна", "<b>O'Brien</b>"], 1):
        tags = {"PatientName": name, "PatientID": str(number), "StudyInstanceUID": f"2.25.{number}"}
        write_mammogram(tmp_path / f"{number}.dcm", **tags)
    assert main(["import", str(tmp_path), str(tmp_path / "absent"), "--no-analysis"]) == 1
    assert "absent: FAILED" in capsys.readouterr().err
    assert main(["list"]) == 0
    _, first, second = capsys.readouterr().out.splitlines()
    assert "Иванова, Анна" in first and "Not analysed" in first and "<b>O'Brien</b>" in second
    assert [line["id"] for line in listed("brien", "--modality", "mg")] == [2]
    assert listed("--since", "2030-01-01") == []
