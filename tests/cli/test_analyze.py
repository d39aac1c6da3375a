import json
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import cv2
import pydicom
import pytest
from pydicom import uid

from tests.builders import write_dicom, write_mammogram
from workstation.analysis.card import write_card
from workstation.analysis.catalogue import copy_model, shipped
from workstation.cli.main import main
from workstation.domain.image import Modality
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.reading import batch


@pytest.fixture(scope="module")
def phantom():
    return mammogram("L", "CC", shape=(832, 640), mass=18)


@pytest.fixture
def files(tmp_path, monkeypatch, phantom):
    monkeypatch.chdir(tmp_path)
    write_mammogram("in/a.dcm", pixels=phantom.pixels, ImagerPixelSpacing=[phantom.pixel_mm] * 2)
    cv2.imwrite("in/b.png", (phantom.pixels >> 4).astype("uint8"))


@pytest.fixture
def analyze(capsys):
    def run(*words):
        code = main(["analyze", *words, "--json"])
        return code, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


@pytest.fixture
def examined(monkeypatch):
    names, examine = [], batch.examine
    monkeypatch.setattr(
        batch, "examine", lambda path, *a, **k: names.append(path.name) or examine(path, *a, **k)
    )
    return names


def written(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_lines_follow_the_contract_and_the_database_is_left_alone(files, analyze, phantom, home):
    code, lines = analyze("in", "--modality", "mg")
    assert code == 0 and [Path(line["file"]).name for line in lines] == ["a.dcm", "b.png"]
    for line in lines:
        keys = line.keys() - {"density", "unfamiliar"}
        assert keys == {"file", "status", "model", "label", "score", "findings"}
        assert line["model"] == shipped(Modality.MG).card.title and len(line["findings"]) <= 10
        best = line["findings"][0]
        assert best.keys() == {"x", "y", "outline", "score", "malignancy", "marked"}
        assert (best["x"], best["y"]) == pytest.approx(phantom.lesion, abs=9 / phantom.pixel_mm)
    assert not home.exists()


def test_bad_files_get_a_reason_and_the_rest_goes_on(files, analyze):
    Path("cut.dcm").write_bytes(Path("in/a.dcm").read_bytes()[:5000])
    Path("empty.png").touch()
    Path("text.dcm").write_text("hello")
    write_dicom("ct.dcm", Modality="CT", SOPClassUID=uid.CTImageStorage)
    code, lines = analyze("cut.dcm", "empty.png", "text.dcm", "absent", "ct.dcm", "in/a.dcm")
    assert code == 1
    assert [line["status"] for line in lines] == ["failed"] * 4 + ["unsupported", "ok"]
    assert all(line.keys() == {"file", "status", "error"} and line["error"] for line in lines[:5])


def test_an_unnamed_modality_is_suggested_not_assumed(files, analyze, monkeypatch):
    monkeypatch.setattr("workstation.analysis.modality.propose_modality", lambda _: Modality.MG)
    code, [line] = analyze("in/b.png")
    assert (code, line["status"]) == (1, "unsupported")
    assert "mammography (mg)" in line["error"] and "--modality" in line["error"]


def test_text_keeps_failure_apart_from_a_result(files, capsys):
    assert main(["analyze", "in/a.dcm", "absent\x1b[2J"]) == 1
    out, err = capsys.readouterr()
    assert out.startswith("in/a.dcm: ") and "absent?[2J: FAILED: " in out
    assert "1 ok, 1 failed" in err and "not a cleared medical device" in err


def test_output_resumes_and_retries_only_what_is_not_done(files, analyze, examined):
    words = ["in", "-o", "in/out.jsonl"]
    assert analyze(*words) == (1, [])
    assert analyze(*words, "--modality", "mg") == (0, [])
    whole = written("in/out.jsonl")
    assert [line["status"] for line in whole] == ["ok", "ok"]
    os.truncate("in/out.jsonl", Path("in/out.jsonl").stat().st_size - 30)
    assert analyze(*words, "--modality", "mg") == (0, [])
    assert written("in/out.jsonl") == whole
    assert sorted(examined) == ["a.dcm", "b.png", "b.png", "b.png"]


def test_output_never_clobbers_an_input(files, analyze):
    before = Path("in/b.png").read_bytes()
    assert analyze("in", "-o", "in/b.png") == (1, [])
    assert Path("in/b.png").read_bytes() == before


def test_a_model_folder_is_used_and_its_results_are_not_mixed_with_anothers(files, analyze):
    model = shipped(Modality.MG)
    Path("mine").mkdir()
    copy_model(model, Path("mine"))
    write_card(Path("mine"), replace(model.card, name="mine", version="7"))
    assert analyze("in/a.dcm", "--model", "mine")[1][0]["model"] == "mine 7"
    assert analyze("in/a.dcm", "--model", "nonesuch") == (1, [])
    analyze("in/a.dcm", "-o", "out.jsonl")
    assert analyze("in/a.dcm", "-o", "out.jsonl", "--model", "mine") == (1, [])
    assert [line["model"] for line in written()] == [model.card.title]


def test_outputs_of_files_with_one_name_do_not_collide(files, analyze):
    shutil.copy("in/b.png", "in/a.png")
    with zipfile.ZipFile("in/more.zip", "w") as packed:
        packed.write("in/a.dcm", "a.dcm")
    Path("in/b.png").unlink()
    words = ["in", "--modality", "mg", "-o", "out.jsonl"]
    analyze(*words)
    for _ in range(2):
        assert analyze(*words, "--overlays", "in/maps", "--dicom-out", "in/dicom") == (0, [])
        kinds = [pydicom.dcmread(path).Modality for path in Path("in/dicom").iterdir()]
        assert kinds.count("SR") == 3 and "SEG" in kinds
        assert len(list(Path("in/maps").iterdir())) == len(written()) == 3
