import sqlite3
from dataclasses import replace
from datetime import date, timedelta

import pytest

from tests.records.fakes import candidate, square
from tests.reports.studies import FORM, draw, mammography, result, sign
from workstation.domain.analysis import Analysis, Status
from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Verdict
from workstation.domain.image import Patient
from workstation.domain.report import (
    OMITTED,
    Biopsy,
    Category,
    Edit,
    Letterhead,
    Outcome,
    ReportForm,
    Section,
    most_urgent,
)
from workstation.reading import reporting
from workstation.reading import reporting_lesions as lesions
from workstation.reading.reporting_timeline import timeline
from workstation.records import findings, patients, reports, worklist
from workstation.records.analyses import clear_analysis, save_analysis
from workstation.records.corrections import correct_image
from workstation.records.deletion import delete_patient
from workstation.reports import checks, wording

PRIOR = {"StudyInstanceUID": "2.25.7", "StudyDate": "20220110"}


@pytest.fixture
def study(db, tmp_path):
    return mammography(db, tmp_path)


def text(db, study, section):
    return next(
        p.text for p in reporting.load_report(db, study.id).passages if p.section == section
    )


def problems(db, study, form=FORM):
    reports.save_form(db, study.id, form)
    return {each.text: each.blocks for each in checks.problems(reporting.compose(db, study.id))}


def state(db, finding, **changes):
    lesions.restate(db, finding, lambda details: replace(details, **changes), "Reader")


def test_the_sections_come_in_order_and_are_drafted_from_the_fields(db, study):
    finding = draw(db, study.images[1])
    terms = {"margin": "spiculated", "kind": "mass"}
    state(db, finding, clock=2, size_mm=12.0, nipple_mm=40.0, descriptors=terms, note="Palpable.")
    reports.save_form(db, study.id, replace(FORM, left=Category("4B")))
    passages = {p.section: p.text for p in reporting.compose(db, study.id).passages}
    order = "indication composition findings comparison assessment management"
    assert list(passages) == order.split()
    assert passages["findings"].splitlines() == [
        "Right breast: no finding recorded (nothing marked).",
        "Left breast:",
        "1. Mass (margin spiculated), 12 mm. 2 o'clock, upper outer quadrant, middle third, "
        "40 mm from the nipple. Seen on LCC. Palpable.",
    ]
    assert "Left breast: BI-RADS 4B, moderate suspicion" in passages["assessment"]
    assert "Left breast: tissue diagnosis" in passages["management"]


def test_a_proposal_can_be_left_out(db, study):
    state(db, draw(db, study.images[1]), quadrant=OMITTED, depth=OMITTED, nipple_mm=0, size_mm=0)
    assert text(db, study, "findings").endswith("1. Lesion. Seen on LCC.")


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (None, "not analysed"),
        (Analysis(Status.FAILED, error="Pixel data ends early"), "failed (Pixel data ends early)"),
        (Analysis(Status.UNSUPPORTED, error="Doppler"), "no model reads this image"),
        (replace(result(), unfamiliar="Too dark"), "not reliable (Too dark)"),
        (result(candidate(50, 50)), "1 mark not yet decided"),
    ],
)
def test_what_was_not_read_is_never_called_free_of_findings(db, study, outcome, words):
    left = study.images[1].id
    save_analysis(db, left, outcome) if outcome else clear_analysis(db, left)
    about_left = text(db, study, "findings").partition("Left breast")[2]
    assert words in about_left and "no finding" not in about_left
    assert any(each.startswith("LCC") for each in problems(db, study))


def test_contradictions_are_pointed_out(db, study):
    assert problems(db, study) == {"Left breast: BI-RADS 4, but no finding is accepted.": False}
    finding = draw(db, study.images[1])
    assert problems(db, study) == {}
    assert problems(db, study, replace(FORM, right=None)) == {"Right breast: no assessment.": True}
    assert list(problems(db, study, replace(FORM, left=Category("1"))).values()) == [True]
    assert "no malignant biopsy" in str(problems(db, study, replace(FORM, left=Category("6"))))
    state(db, finding, descriptors={"margin": "spiculated"}, clock=9, quadrant="upper outer")
    assert problems(db, study, replace(FORM, left=Category("2"))) == {
        "Finding 1: 9 o'clock is not in the upper outer quadrant of this breast.": True,
        "Left breast: BI-RADS 2, but finding 1 is spiculated.": False,
    }


def test_reworded_text_cannot_name_the_other_breasts_category_unnoticed(db, study):
    draw(db, study.images[1])
    reports.save_form(db, study.id, FORM)
    edit = Edit("Right: BI-RADS 1. Left: BIRADS 1.", text(db, study, "assessment"))
    assert list(problems(db, study, replace(FORM, edits={Section.ASSESSMENT: edit}))) == [
        "The assessment's text says BI-RADS 1; the field does not."
    ]


def test_edited_text_is_kept_but_cannot_be_signed_once_the_fields_move(db, study):
    draw(db, study.images[1])
    form = replace(FORM, edits={Section.FINDINGS: Edit("One mass.", text(db, study, "findings"))})
    assert problems(db, study, form) == {}
    draw(db, study.images[3])
    assert text(db, study, "findings") == "One mass."
    assert "Seen on LMLO" in wording.plain_text(reporting.compose(db, study.id))
    with pytest.raises(WorkstationError, match="fields changed"):
        sign(db, study, form)


def test_signing_needs_the_warnings_seen_and_the_report_unchanged(db, study):
    reports.save_form(db, study.id, FORM)
    seen = reporting.compose(db, study.id)
    with pytest.raises(WorkstationError, match="no finding is accepted"):
        reporting.sign(db, seen, "Reader")
    with pytest.raises(WorkstationError, match="name"):
        reporting.sign(db, seen, " ", acknowledged=True)
    draw(db, study.images[1])
    with pytest.raises(WorkstationError, match="just changed"):
        reporting.sign(db, seen, "Reader", acknowledged=True)
    assert reports.load_signed(db, study.id) is None


def test_nothing_changes_a_signed_report_but_an_addendum(db, study):
    finding = draw(db, study.images[1])
    with pytest.raises(WorkstationError, match="still a draft"):
        reporting.add_addendum(db, study.id, "Early.", "Reader")
    signed = sign(db, study)
    entry = worklist.entry(db, study.id)
    assert (entry.status, entry.birads) == ("signed", "4")
    lesions.record_biopsy(db, Biopsy(finding, date(2024, 2, 1), Outcome.MALIGNANT))
    assert not reporting.changed_since(reports.load_signed(db, study.id), reporting.compose(db, 1))

    findings.set_outline(db, finding, square(90, 90), "Other")
    correct_image(db, study.images[1].id, "Other", side="R")
    findings.decide(db, finding, Verdict.REJECTED, "Other")
    patients.correct_patient(db, study.patient_key, Patient("P2", "Other^Name"))
    reports.save_letterhead(db, Letterhead("Another clinic"))
    assert reporting.load_report(db, study.id) == signed
    assert reporting.changed_since(signed, reporting.compose(db, study.id))
    with pytest.raises(WorkstationError, match="addendum"):
        reports.save_form(db, study.id, ReportForm())
    with pytest.raises(sqlite3.IntegrityError), db.write() as sql:
        sql.execute("UPDATE reports SET frozen = NULL")

    reporting.add_addendum(db, study.id, "The side was wrong.", "Other")
    now = reporting.load_report(db, study.id)
    assert [each.text for each in now.addenda] == ["The side was wrong."]
    assert replace(now, addenda=()) == signed
    delete_patient(db, study.patient_key)
    assert reports.load_signed(db, study.id) is None


def test_views_and_a_prior_link_into_one_lesion_with_its_growth(db, study, tmp_path):
    earlier = draw(db, mammography(db, tmp_path, ["LCC"], **PRIOR).images[0], half=4)
    cc, mlo = draw(db, study.images[1]), draw(db, study.images[3])
    state(db, cc, note="First.")
    state(db, mlo, note="Second.")
    assert "Finding" not in text(db, study, "comparison")
    assert "link them" in str(problems(db, study))
    lesions.link(db, cc, mlo, "Reader")
    assert problems(db, study) == {}
    lesions.link(db, mlo, earlier, "Reader")
    [lesion] = reporting.compose(db, study.id).lesions
    assert lesion.details.note == "First.\nSecond."
    assert "18 mm, 9 mm larger than on 10 Jan 2022 (9 mm)" in text(db, study, "comparison")
    lesions.unlink(db, earlier, "Reader")
    assert {each.finding_id: each.linked for each in lesions.links(db, cc)} == {
        mlo: True,
        earlier: False,
    }


def test_a_link_never_crosses_breasts_or_patients(db, study, tmp_path):
    other = mammography(db, tmp_path, ["LCC"], PatientID="P2", PatientName="B^B", **PRIOR)
    left, oblique = draw(db, study.images[1]), draw(db, study.images[3])
    for wrong in (study.images[0], study.images[1], other.images[0]):
        with pytest.raises(WorkstationError, match="same breast"):
            lesions.link(db, left, draw(db, wrong, 100, 120), "Reader")
    lesions.link(db, left, oblique, "Reader")
    correct_image(db, study.images[1].id, "Reader", side="R")
    assert [f.id for f in lesions.lesion_of(db, oblique).findings] == [oblique]


def test_the_timeline_holds_studies_reports_and_biopsies(db, study, tmp_path):
    earlier = draw(db, mammography(db, tmp_path, ["LCC"], **PRIOR).images[0])
    finding = draw(db, study.images[1])
    lesions.link(db, finding, earlier, "Reader")
    lesions.record_biopsy(db, Biopsy(earlier, date(2022, 2, 1), Outcome.BENIGN, "core biopsy"))
    with pytest.raises(WorkstationError, match="future"):
        lesions.record_biopsy(db, Biopsy(finding, date.today() + timedelta(1), Outcome.BENIGN))
    assert "Core biopsy of 1 Feb 2022: benign." in text(db, study, "findings")
    sign(db, study)
    reporting.add_addendum(db, study.id, "Discussed.", "Reader")
    assert [event.title for event in timeline(db, study.id)] == [
        "Addendum by Reader",
        "Report signed by Reader",
        "Mammography, 4 images",
        "Biopsy: benign",
        "Mammography, 1 image",
    ]


def test_histology_has_a_pathology_form_in_place_of_birads(db, tmp_path):
    slide = mammography(db, tmp_path, ["LCC"], Modality="SM")
    assert problems(db, slide, ReportForm()) == {"The pathology form has no diagnosis.": True}
    assert "carcinoma" in str(
        problems(db, slide, ReportForm(pathology={"Diagnosis": "benign", "Grade": "2"}))
    )
    form = ReportForm(pathology={"Grade": "2", "Diagnosis": "invasive carcinoma"})
    written = wording.plain_text(sign(db, slide, form))
    assert "Diagnosis: invasive carcinoma.\nGrade: 2." in written and "BI-RADS" not in written


def test_a_call_for_more_imaging_outranks_a_known_cancer():
    assert most_urgent([Category("6"), Category("0"), None]) == "0"
    assert most_urgent([Category("4A"), Category("0")]) == "4A"
    assert most_urgent([]) is None
