"""The PDF, the tables and the command."""

import csv
import json
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from PIL import Image

from tests.builders import LAYOUTS, breast, write_mammogram
from tests.records.fakes import candidate
from tests.reports import studies
from tests.reports.studies import FORM, SHAPE, draw, mammography, pdf_text, result, sign, tool
from workstation import NOTICE
from workstation.analysis.segments import segment
from workstation.cli.main import main
from workstation.domain.analysis import Analysis, Status
from workstation.domain.finding import Verdict
from workstation.domain.report import Biopsy, Letterhead, Outcome
from workstation.imaging.files import read_info
from workstation.reading import reporting
from workstation.reading import reporting_lesions as lesions
from workstation.reading.reporting_export import export
from workstation.records import findings, reports
from workstation.records.analyses import save_analysis
from workstation.records.studies import load_study
from workstation.reports import typesetting
from workstation.reports.overlay import write_overlay
from workstation.reports.pictures import INK

NAMES = ["<b>O'Brien</b>", "=1+1", "../x", "Иванова", "山田", '#panic("x")*_$', "Σοφία", "김민준"]


@pytest.fixture
def no_system_fonts(monkeypatch):
    bundled = typesetting._fonts(False)
    monkeypatch.setattr(typesetting, "_fonts", lambda _: bundled)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_pdf_shows_the_patient_the_findings_and_what_the_model_is(db, tmp_path):
    study = mammography(db, tmp_path)
    finding = draw(db, study.images[1])
    reports.save_letterhead(db, Letterhead("Example Clinic", "1 Example Street"))
    draft = pdf_text(db, study, tmp_path)
    for words in (
        *("Example Clinic", "Test, Patient", "15 Jan 2024", "DRAFT: not signed", "Page 1 of"),
        *("18 mm", "Finding 1, LCC", "Diagram", f"Model mg-test 7. {studies.LIMITS}", NOTICE),
    ):
        assert words in draft
    listed = tool("pdfimages", "-list", tmp_path / "report.pdf").stdout.decode()
    assert listed.count(" image ") == 5  # four views and a close-up

    sign(db, study)
    signed = pdf_text(db, study, tmp_path)
    assert "Signed by Reader" in signed and "BI-RADS 4" in signed and "DRAFT" not in signed
    findings.decide(db, finding, Verdict.REJECTED, "Reader")
    assert pdf_text(db, study, tmp_path) == signed
    reporting.add_addendum(db, study.id, "Seen again.", "Other")
    assert "Addendum 1 Seen again. Other" in pdf_text(db, study, tmp_path)


def test_an_image_that_cannot_be_read_does_not_stop_the_report(db, tmp_path):
    study = mammography(db, tmp_path, ["LCC"])
    save_analysis(db, study.images[0].id, Analysis(Status.FAILED, error="Damaged"))
    study.images[0].path.unlink()
    printed = pdf_text(db, study, tmp_path)
    assert "could not be read" in printed and "the analysis failed (Damaged)" in printed


@pytest.mark.parametrize("name", NAMES)
def test_a_name_comes_out_as_typed_and_harmless(db, tmp_path, name, no_system_fonts):
    study = mammography(db, tmp_path, ["LCC"], PatientName=name, PatientID=name)
    lesions.restate(db, draw(db, study.images[0]), lambda d: replace(d, note=name), name)
    sign(db, study, replace(FORM, indication=f"See {name}"), reader=name)
    out = tmp_path / "out" / "inner"
    assert pdf_text(db, study, out).count(name) >= 5

    [row] = rows(export(db, study.id, "csv", out)[0])
    assert row["patient_name"] == row["note"] == (f"'{name}" if name[0] == "=" else name)
    document = json.loads(export(db, study.id, "json", out)[0].read_bytes())
    assert document["patient_name"] == document["signed_by"] == name

    for datasets in studies.valid(export(db, study.id, "dicom", out)).values():
        assert all(each.PatientName == name and each.PatientID == name for each in datasets)
    assert {path.parent for path in (tmp_path / "out").rglob("*") if path.is_file()} == {out}


def test_every_script_is_printed_without_system_fonts(db, tmp_path, no_system_fonts):
    study = mammography(db, tmp_path, ["LCC"], PatientName="Yamada^Hanako=山田^花子=やまだ^はなこ")
    note = "שרה محمد सीता সীতা சீதா สมศรี ሰላም Անի ნინო"
    lesions.restate(db, draw(db, study.images[0]), lambda d: replace(d, note=note), "Reader")
    printed = pdf_text(db, study, tmp_path)
    assert "Yamada, Hanako / 山田, 花子 / やまだ, はなこ" in printed and "[U+" not in printed
    fonts = tool("pdffonts", tmp_path / "report.pdf").stdout.decode()
    for script in [
        "Hebrew",
        "Arabic",
        "Devanagari",
        "Bengali",
        "Tamil",
        "Thai",
        "Ethiopic",
        "Armenian",
        "Georgian",
    ]:
        assert script in fonts


def test_a_right_to_left_name_starts_at_the_right(db, tmp_path):
    study = mammography(db, tmp_path, ["LCC"], PatientName="כככ^ששש")
    export(db, study.id, "pdf", tmp_path / "a.pdf")
    words = (
        tool("pdftotext", "-bbox", "-l", 1, tmp_path / "a.pdf", "-").stdout.decode().splitlines()
    )
    family, given = (
        next(float(line.split('"')[1]) for line in words if part in line) for part in ("ככ", "שש")
    )
    assert family > given


def test_a_character_that_no_font_has_is_spelled_out(db, tmp_path, no_system_fonts):
    study = mammography(db, tmp_path, ["LCC"], PatientName="A\U00013000\ue001^B")
    printed = pdf_text(db, study, tmp_path)
    assert "A[U+13000][U+E001], B" in printed and "No installed font" in printed


def test_the_tables_hold_every_verdict_and_every_images_state(db, tmp_path):
    study = mammography(db, tmp_path, ["RCC", "LCC"])
    right, left = study.images
    marks = [candidate(x, 84, score) for x, score in ((30, 0.9), (60, 0.8), (90, 0.7), (120, 0.1))]
    save_analysis(db, left.id, result(*marks))
    save_analysis(db, right.id, Analysis(Status.FAILED, error="Damaged"))
    first, second, *_ = load_study(db, study.id).findings
    findings.decide(db, first.id, Verdict.ACCEPTED, "Reader")
    findings.decide(db, second.id, Verdict.REJECTED, "Reader")
    sign(db, study)
    lesions.record_biopsy(db, Biopsy(first.id, date(2024, 2, 1), Outcome.MALIGNANT))
    table = rows(export(db, study.id, "csv", tmp_path / "a.csv")[0])
    assert [(r["image"], r["analysis"], r["verdict"], r["x"], r["biopsy"]) for r in table] == [
        ("RCC", "failed", "", "", ""),
        ("LCC", "findings", "accepted", "30", "malignant"),
        ("LCC", "findings", "rejected", "60", ""),
        ("LCC", "findings", "undecided", "90", ""),
    ]
    document = json.loads(export(db, study.id, "json", tmp_path / "a.json")[0].read_bytes())
    assert document["images"][1]["findings"][0]["outline"][0][0] == [22, 76]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_overlay_marks_the_same_place_in_every_layout(tmp_path, layout):
    path = write_mammogram(tmp_path / "a", "L", "CC", breast(SHAPE), layout)
    found = result(candidate(*layout.move((60, 84), SHAPE)))
    write_overlay(path, read_info(path), found, segment(found.evidence), tmp_path / "a.png")
    picture = np.asarray(Image.open(tmp_path / "a.png")).astype(int)
    inked = np.abs(picture - INK).sum(axis=2) < 120
    assert all(inked[y, x] for x, y in ((52, 84), (68, 84), (60, 76), (60, 92)))
    assert not inked[84, 60]


def test_the_command_picks_the_format_and_explains_mistakes(db, tmp_path, capsys):
    study = mammography(db, tmp_path, ["LCC"])
    assert main(["report", str(study.id), "-o", str(tmp_path / "a.PDF")]) == 0
    assert (tmp_path / "a.PDF").read_bytes().startswith(b"%PDF")
    assert "draft" in capsys.readouterr().err
    assert main(["report", study.uid, "-o", str(tmp_path / "new" / "a.json")]) == 0
    assert json.loads((tmp_path / "new" / "a.json").read_bytes())["report"] == "draft"
    assert main(["report", "1", "-o", str(tmp_path / "a.docx")]) == 1
    assert main(["report", "99", "-o", str(tmp_path / "b.pdf")]) == 1
    said = capsys.readouterr().err
    assert "No format ends in .docx" in said and "no study 99" in said
    assert not (tmp_path / "b.pdf").exists()
