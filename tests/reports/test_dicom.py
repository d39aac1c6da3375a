from dataclasses import replace

import highdicom
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.builders import LAYOUTS, STUDY_UID, breast, write_dicom, write_mammogram
from tests.records.fakes import candidate
from tests.reports.studies import (
    FORM,
    SHAPE,
    draw,
    ellipse,
    filed,
    mammography,
    result,
    sign,
    tool,
    valid,
)
from workstation.analysis.segments import segment
from workstation.domain.analysis import Analysis, EvidenceMap, SegmentMap, Status
from workstation.domain.geometry import Grid, Outline
from workstation.domain.image import Modality, Patient, Side
from workstation.domain.report import Category
from workstation.imaging.files import read_info, render
from workstation.imaging.regions import fill, trace
from workstation.reading import reporting
from workstation.reading.reporting_export import export
from workstation.records import findings, patients
from workstation.records.analyses import save_analysis
from workstation.reports.dicom.algorithm import write_algorithm_results
from workstation.reports.dicom.coordinates import polyline
from workstation.reports.pictures import heat_on

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")  # the invalid sources


def regions(dataset):
    report = highdicom.sr.ComprehensiveSR.from_dataset(dataset).content
    return report.get_planar_roi_measurement_groups()


def enclosed(points, shape):
    """The pixels inside a DICOM polyline, whose first pixel spans 0 to 1."""
    return fill(Outline.of(np.reshape(points, (-1, 2))), Grid(shape, 0, 0, *shape[::-1]))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_coordinates_read_back_onto_the_same_pixels(db, tmp_path, layout):
    hung = np.zeros(SHAPE, bool)
    hung[70:90, 40:50] = hung[85:90, 50:75] = True
    marked, pixels = layout.apply(hung), np.where(hung, 4000, breast(SHAPE))
    path = write_mammogram(tmp_path / "a", "L", "MLO", pixels, layout)
    study = filed(db, path)
    evidence = marked.astype(np.uint8) * 255
    grid = Grid.over(marked.shape)
    mapped = EvidenceMap(grid, evidence, np.ones_like(marked), evidence)
    save_analysis(db, study.images[0].id, replace(result(), evidence=mapped))
    findings.draw(db, study.images[0].id, trace(marked, grid), "Reader")

    written = valid(export(db, study.id, "dicom", tmp_path / "out"))
    assert written.keys() == {"SR", "SEG", "HEAT", "PR", "SC", "PDF"}
    assert {each.StudyInstanceUID for [each] in written.values()} == {STUDY_UID}
    [group], [state] = regions(written["SR"][0]), written["PR"]
    assert np.array_equal(enclosed(group.roi.value, marked.shape), marked)
    assert np.array_equal(written["SEG"][0].pixel_array, marked)
    heat = written["HEAT"][0].pixel_array
    assert np.median(heat[marked]) > 200 and np.median(heat[~marked]) < 20
    [line] = state.GraphicAnnotationSequence[0].GraphicObjectSequence
    assert np.array_equal(enclosed(line.GraphicData, marked.shape), marked)
    assert (written["SC"][0].pixel_array[75:83, 44:46] > 240).all()

    # dcmtk, applying the presentation state, shows what our viewer shows.
    done = tool("dcmp2pgm", "-p", state.filename, path, tmp_path / "shown.pgm")
    assert done.returncode == 0, done.stderr
    shown = np.asarray(Image.open(tmp_path / "shown.pgm")).astype(int)
    assert np.abs(shown - render(path)).max() <= 2


@given(st.integers(0, 10_000))
def test_islands_and_holes_survive_as_one_polyline(seed):
    mask = np.random.default_rng(seed).random((9, 11)) < 0.5
    line = polyline(trace(mask, Grid.over(mask.shape)).rings, mask.shape)
    assert np.array_equal(enclosed(line, mask.shape), mask) and (line[0] == line[-1]).all()


def test_a_very_long_outline_is_thinned_to_fit():
    turn = np.linspace(0, 2 * np.pi, 20_000)
    circle = Outline.of(np.column_stack([np.cos(turn), np.sin(turn)]) * 900 + 1000)
    line = polyline(circle.rings, (2000, 2000))
    assert len(line) <= 8000 and np.allclose(np.hypot(*(line - 1000.5).T), 900, atol=0.1)


def test_heat_lands_where_its_grid_lies():
    grid = Grid((1, 2), 1.5, 0.5, 4, 2)
    segments = SegmentMap(grid, np.array([[1, 2]]), np.array([0, 0.2, 1]))
    row = [0, 0, 51, 51, 255, 255, 0]
    assert heat_on(segments, Grid.over((4, 7))).tolist() == [[0] * 7, row, row, [0] * 7]


def test_a_signed_report_is_verified_and_keeps_its_uids_until_an_addendum(db, tmp_path):
    study = mammography(db, tmp_path, ["RCC", "LCC"])
    draw(db, study.images[1])

    def exported():
        return {path.name: path for path in export(db, study.id, "dicom", tmp_path / "out")}

    [draft] = valid(path for name, path in exported().items() if name.startswith("SR"))["SR"]
    assert (draft.VerificationFlag, draft.PreliminaryFlag) == ("UNVERIFIED", "PRELIMINARY")
    sign(db, study, replace(FORM, left=Category("4C")))
    first = exported()
    written = valid(first.values())
    [report], [pdf] = written["SR"], written["PDF"]
    assert (report.VerificationFlag, report.StudyTime) == ("VERIFIED", "093000")
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    assert b"BI-RADS 4C" in tool("dsrdump", report.filename).stdout
    assert pdf.EncapsulatedDocument.startswith(b"%PDF")
    [length] = regions(report)[0].get_measurements()
    assert (length.value, length.unit.value) == (18, "mm")
    assert exported().keys() == first.keys()
    reporting.add_addendum(db, study.id, "More.", "Reader")
    assert not exported().keys() & first.keys()


def test_results_stay_out_of_a_study_that_the_archive_files_under_somebody_else(db, tmp_path):
    study = mammography(db, tmp_path, ["LCC"])
    patients.correct_patient(db, study.patient_key, Patient("P2", "Other^Name"))
    written = valid(export(db, study.id, "dicom", tmp_path / "out"))
    [(study_uid, patient)] = {(d.StudyInstanceUID, d.PatientID) for [d] in written.values()}
    assert "IMAGE" in written and study_uid != STUDY_UID and patient == "P2"


_INVALID = {
    "StudyInstanceUID": "1.02.x",
    "SOPInstanceUID": "1.2.03",
    "PatientName": "Long" * 30 + "^a^b^c^d^e^f",
    "PatientBirthDate": "00000000",
    "PatientSex": "W",
    "StudyTime": "25:61",
    "AccessionNumber": "A" * 30,
    "StudyDescription": "Маммография\t" * 9,
}
_MISSING = ("SOPClassUID", "SeriesInstanceUID", "Modality", "ImageLaterality", "PatientID")
_FRAMES, _CINE = np.stack([breast(SHAPE, 8)] * 2), "1.2.840.10008.5.1.4.1.1.3.1"
_RGB = np.dstack([breast(SHAPE, 8), breast(SHAPE, 8) // 2, breast(SHAPE, 8)[::-1]])


def png(path, pixels):
    Image.fromarray(pixels).save(path, "PNG")
    return path


@pytest.mark.parametrize(
    ("write", "copied"),
    [
        (lambda path: png(path, breast(SHAPE, 16)), True),
        (lambda path: png(path, _RGB), True),
        (lambda path: write_dicom(path, breast(SHAPE), **_INVALID), True),
        (lambda path: write_dicom(path, breast(SHAPE), **dict.fromkeys(_MISSING)), True),
        (lambda path: write_dicom(path, _RGB), False),
        (lambda path: write_dicom(path, _FRAMES), True),
        (lambda path: write_dicom(path, _FRAMES, SOPClassUID=_CINE, StudyTime="x"), False),
        (lambda path: write_dicom(path, breast(SHAPE), PhotometricInterpretation="MONOCHROME1"), 0),
    ],
    ids=["png", "colour png", "invalid", "missing", "colour", "stray frames", "cine", "negative"],
)
def test_any_source_gives_valid_objects_that_refer_to_an_image(db, tmp_path, write, copied):
    path = write(tmp_path / "source")
    study = filed(db, path, modality=Modality.MG, side=Side.LEFT)
    findings.draw(db, study.images[0].id, Outline.of(ellipse(3, 84, 12, 6)), "Reader")
    reviewed = valid(export(db, study.id, "dicom", tmp_path / "out"))
    found = result(candidate(60, 84), candidate(90, 120, 0.1))
    info = read_info(path)
    unreviewed = valid(
        write_algorithm_results(path, info, found, segment(found.evidence), tmp_path)
    )
    for written in (reviewed, unreviewed):
        image = written["IMAGE"][0].SOPInstanceUID if copied else info.sop_uid
        [group] = regions(written["SR"][0])
        assert group.roi.ContentSequence[0].referenced_sop_instance_uid == image
        [seg] = written["SEG"]
        [source] = seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence
        assert source.ReferencedSOPInstanceUID == image and "FrameOfReferenceUID" not in seg
        assert len({each.StudyInstanceUID for [each] in written.values()}) == 1
    if copied:
        assert np.abs(render(reviewed["IMAGE"][0].filename).astype(int) - render(path)).max() <= 2
    assert unreviewed["SEG"][0].SegmentSequence[0].SegmentAlgorithmType == "AUTOMATIC"
    assert unreviewed["HEAT"][0].SegmentationType == "FRACTIONAL"
    dump = tool("dsrdump", "+Pl", unreviewed["SR"][0].filename).stdout
    assert b"not reviewed" in dump and b"mg-test" in dump and b"Device" in dump


def test_no_marks_is_said_and_a_failure_writes_nothing(tmp_path):
    path = write_dicom(tmp_path / "a")
    info = read_info(path)
    [report] = valid(write_algorithm_results(path, info, result(), None, tmp_path))["SR"]
    assert b"0 marks" in tool("dsrdump", report.filename).stdout
    assert write_algorithm_results(path, info, Analysis(Status.FAILED), None, tmp_path) == []


@pytest.mark.parametrize("name", ["GH133.dcm", "MG1_JPLY", "jpeg2k_3d.dcm"])
def test_files_by_other_writers(db, tmp_path, real_data, name):
    study = filed(db, real_data / "dicom" / name, modality=Modality.MG)
    rows, columns = study.images[0].info.shape
    draw(db, study.images[0], columns / 2, rows / 2)
    assert valid(export(db, study.id, "dicom", tmp_path)).keys() >= {"SR", "SEG", "PR", "SC", "PDF"}
