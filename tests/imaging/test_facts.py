from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from pydicom import uid
from pydicom.sr import Collection
from pydicom.sr.coding import Code

from tests.builders import (
    LAYOUTS,
    breast,
    code,
    dataset,
    item,
    save,
    scan_region,
    write_dicom,
    write_mammogram,
    write_report,
    write_ultrasound,
)
from workstation.domain.errors import UnsupportedError
from workstation.domain.image import Modality, Side
from workstation.imaging.dicom import views
from workstation.imaging.documents import NotAnImageError
from workstation.imaging.files import open_image, read_info, render
from workstation.imaging.hanging import conventional_orientation, hung
from workstation.imaging.tags import list_tags


@pytest.fixture
def info_of(tmp_path):
    return lambda write=write_dicom, **tags: read_info(write(tmp_path / "a", **tags))


def test_the_conventional_hangings():
    found = [conventional_orientation(side, view) for view in ("CC", "MLO") for side in Side]
    assert found == [("P", "L"), ("A", "R"), ("P", "FL"), ("A", "FR")]


@pytest.mark.parametrize("view", ["CC", "MLO", "ML", "SIO"])
@pytest.mark.parametrize("side", "RL")
def test_all_eight_layouts_hang_alike(tmp_path, side, view):
    tags = {"WindowCenter": None, "WindowWidth": None}
    pixels = breast((601, 413))
    shown = [
        render(write_mammogram(tmp_path / "a", side, view, pixels, layout, **tags))
        for layout in LAYOUTS
    ]
    assert shown[0][210, 124] > 200  # the spot, where it was drawn
    assert all(np.abs(other.astype(int) - shown[0]).max() <= 1 for other in shown)


def test_a_layout_worked_by_hand(tmp_path):
    # Rows run to the head and columns forwards: chest wall at the top, feet at the left.
    stored = np.array([[1, 2, 3], [4, 5, 6]], np.uint8)
    tags = {"ImageLaterality": "R", "ViewPosition": "MLO", "PatientOrientation": ["HR", "A"]}
    assert render(write_dicom(tmp_path / "a", stored, **tags)).tolist() == [[6, 3], [5, 2], [4, 1]]


def test_without_a_side_nothing_is_turned_until_the_reader_gives_one(info_of):
    info = info_of(ImageLaterality=None, PatientOrientation=["P", "L"])
    assert (info.side, info.hanging) == (None, LAYOUTS[0])
    turned = hung(replace(info, side=Side.LEFT)).hanging
    assert (turned.transpose, turned.flip_x, turned.flip_y) == (False, True, True)


def test_direction_cosines_stand_in_for_patient_orientation(info_of):
    plane = item(PlaneOrientationSequence=[item(ImageOrientationPatient=[0, 1, 0, -0.6, 0, -0.8])])
    info = info_of(PatientOrientation=None, SharedFunctionalGroupsSequence=[plane])
    assert (info.directions, info.hanging.flip_x, info.hanging.flip_y) == ("P\\FR", True, False)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"ImageLaterality": "R", "Laterality": "L", "ViewPosition": "MLO"}, ("R", "MLO")),
        ({"Laterality": "R", "ViewCodeSequence": [code("399368009", "")]}, ("R", "MLO")),
        ({"ViewCodeSequence": [code("R-1024A", "", "SRT")], "ViewPosition": "CC"}, (None, "XCCL")),
        ({"ViewCodeSequence": [code("7", "Cranio-Caudal", "99X")]}, (None, "CC")),
        ({"ViewPosition": "RMLO"}, ("R", "MLO")),
        ({"ViewPosition": "LM"}, (None, "LM")),
        ({"ImageLaterality": "B", "Laterality": "L"}, (None, "")),
        ({"SeriesDescription": "L CC"}, (None, "")),
    ],
)
def test_side_and_view(info_of, tags, expected):
    info = info_of(**{"ImageLaterality": None, "ViewPosition": None} | tags)
    assert (info.side, info.view) == expected


@pytest.mark.parametrize(
    ("table", "cid"), [(views.VIEW_CODES, 4014), (views._MODIFIER_CODES, 4015)]
)
def test_view_codes_are_the_standards(table, cid):
    standard = {concept.value for concept in Collection(f"CID{cid}").concepts.values()}
    for name, (current, older, *_) in table.items():
        assert Code(older, "SRT", "") == Code(current, "SCT", ""), name
        assert current in standard or name == "XCC", name  # XCC is retired


MAGNIFIED = {"EstimatedRadiographicMagnificationFactor": 2}


@pytest.mark.parametrize(
    ("tags", "x_mm", "y_mm", "basis"),
    [
        ({}, 0.1, 0.1, "at the detector"),
        (MAGNIFIED, 0.05, 0.05, "magnification 2×"),
        (MAGNIFIED | {"PixelSpacing": [0.1, 0.1]}, 0.05, 0.05, "magnification 2×"),
        (MAGNIFIED | {"PixelSpacing": [0.06, 0.06]}, 0.06, 0.06, "calibrated"),
        ({"DistanceSourceToDetector": 700, "DistanceSourceToPatient": 560}, 0.08, 0.08, "1.25×"),
        ({"ImagerPixelSpacing": [0.2, 0.1]}, 0.1, 0.2, "at the detector"),
        ({"ImagerPixelSpacing": None, "NominalScannedPixelSpacing": [1, 1]}, 1, 1, "film"),
    ],
)
def test_millimetres_and_their_basis(info_of, tags, x_mm, y_mm, basis):
    spacing = info_of(**tags).spacing
    assert (spacing.x_mm, spacing.y_mm) == pytest.approx((x_mm, y_mm))
    assert basis in spacing.basis


def test_no_scale_is_invented(info_of):
    assert info_of(ImagerPixelSpacing=[0, 0]).spacing is None
    assert info_of(write_ultrasound).spacing_at((5, 5)) is None


def test_a_measurement_has_the_scale_of_the_region_that_holds_it(info_of):
    trace = scan_region(0, 60, 79, 95, PhysicalUnitsXDirection=4)
    regions = [scan_region(0, 0, 39, 59, 0.01), scan_region(40, 0, 79, 59, 0.02), trace]
    info = info_of(write_ultrasound, SequenceOfUltrasoundRegions=regions)
    assert info.spacing_at((5, 5), (30, 50)).x_mm == pytest.approx(0.1)
    assert info.spacing_at((45, 5), (70, 50)).x_mm == pytest.approx(0.2)
    assert [info.spacing_at((5, 5), (70, 50)), info.spacing_at((5, 80)), info.spacing] == [None] * 3


US_TYPE = ["ORIGINAL", "PRIMARY", "BREAST"]
TOMOSYNTHESIS = {"SOPClassUID": uid.BreastTomosynthesisImageStorage}


@pytest.mark.parametrize(
    ("write", "tags", "reason"),
    [
        (write_dicom, {}, ""),
        (write_dicom, {"PresentationIntentType": "FOR PROCESSING"}, "FOR PROCESSING"),
        (write_dicom, {"SOPClassUID": uid.UID("1.2.840.10008.5.1.4.1.1.1.2.1")}, "FOR PROCESSING"),
        (write_dicom, TOMOSYNTHESIS, "tomosynthesis"),
        (write_dicom, {"pixels": np.stack([breast()] * 2)}, "tomosynthesis"),
        (
            write_dicom,
            TOMOSYNTHESIS | {"ImageType": ["DERIVED", "PRIMARY", "TOMO", "GENERATED_2D"]},
            "",
        ),
        (write_ultrasound, {"ImageType": [*US_TYPE, "0001"]}, ""),
        (write_ultrasound, {"pixels": np.stack([breast(bits=8)] * 2)}, ""),
        (write_ultrasound, {"ImageType": [*US_TYPE, "0011"]}, "Doppler"),
        (write_ultrasound, {"ImageType": [*US_TYPE, "0201"]}, "elastography"),
        (
            write_ultrasound,
            {"SequenceOfUltrasoundRegions": [scan_region(0, 0, 9, 9, RegionDataType=2)]},
            "Doppler",
        ),
        (write_ultrasound, {"BodyPartExamined": "THYROID"}, "not a breast"),
    ],
)
def test_what_no_model_may_read_is_marked(info_of, write, tags, reason):
    info = info_of(write, **tags)
    assert reason in info.unsupported
    assert bool(info.unsupported) == bool(reason)
    assert info.for_processing == (reason == "FOR PROCESSING")


@pytest.mark.parametrize("tags", [{"Modality": "CT"}, {"SOPClassUID": uid.CTImageStorage}])
def test_a_ct_slice_is_refused_by_name(info_of, tags):
    with pytest.raises(UnsupportedError, match="CT images"):
        info_of(**tags)


@pytest.mark.parametrize("modality", [None, "RG", "OT"])
def test_an_image_that_does_not_name_its_kind_opens_as_unknown(tmp_path, modality):
    made = dataset(Modality=modality, SOPClassUID=uid.SecondaryCaptureImageStorage)
    if not modality:
        del made.SOPClassUID
    path = save(tmp_path / "a", made)
    assert (read_info(path).modality, read_info(path).unsupported) == (None, "")
    assert render(path).any()


def test_the_sop_class_names_the_modality_where_the_tag_is_missing(info_of):
    assert info_of(Modality=None).modality is Modality.MG


@pytest.mark.parametrize(
    ("charset", "name"),
    [
        ("ISO_IR 100", "Müller^Zoë"),
        ("ISO_IR 144", "Иванова^Анна"),
        (["", "ISO 2022 IR 87"], "Yamada^Hanako=山田^花子"),
        ("GB18030", "王^小东"),
        ("ISO_IR 192", "<b>O'Brien</b>^=1+1"),
    ],
)
def test_names_in_any_character_set(info_of, charset, name):
    assert info_of(SpecificCharacterSet=charset, PatientName=name).patient.name == name


@pytest.mark.parametrize(
    ("stated", "expected"),
    [("", None), ("00000000", None), ("00010101", None), ("20231345", None)]
    + [(form, date(2023, 4, 5)) for form in ("20230405", "2023.04.05")],
)
def test_dates(info_of, stated, expected):
    info = info_of(StudyDate=stated, PatientBirthDate=stated)
    assert (info.study_date, info.patient.birth_date) == (expected, expected)


def test_technique_lossy_flag_and_cine_rate(tmp_path, info_of):
    view = code("399162004", "cranio-caudal")
    view.ViewModifierCodeSequence = [code("399163009", "magnification")]
    info = info_of(KVP=29, ExposureInuAs=71400, ViewCodeSequence=[view], LossyImageCompression="01")
    assert (info.technique, info.lossy) == ("MAG  29 kV  71.4 mAs", True)
    cine = write_ultrasound(tmp_path / "cine", np.stack([breast(bits=8)] * 2), CineRate=25)
    assert open_image(cine).frame_ms == 40


def test_a_structured_report_is_listed_and_its_text_is_readable(tmp_path):
    path = write_report(tmp_path / "sr", "Mass at 2 o'clock")
    with pytest.raises(NotAnImageError, match="Structured report") as raised:
        read_info(path)
    document = raised.value.document
    assert (document.title, document.patient.patient_id) == ("Diagnostic imaging report", "P1")
    assert document.text == "Finding: Mass at 2 o'clock"


@pytest.mark.parametrize(
    ("sop_class", "kind"),
    [
        (uid.EncapsulatedPDFStorage, "PDF document"),
        (uid.GrayscaleSoftcopyPresentationStateStorage, "Presentation state"),
        (uid.SegmentationStorage, "Segmentation"),
    ],
)
def test_other_objects_are_named(tmp_path, sop_class, kind):
    with pytest.raises(NotAnImageError, match=kind):
        read_info(write_report(tmp_path / "a", SOPClassUID=sop_class, ContentSequence=None))


def test_tags_are_nested_and_whatever_could_identify_is_flagged(tmp_path):
    made = dataset(ViewCodeSequence=[code("399162004", "cranio-caudal")], ImageComments="Mrs X")
    made.private_block(0x0009, "VENDOR", create=True).add_new(1, "CS", "MRS X")
    rows = list_tags(save(tmp_path / "a", made))
    visible = {row.name: row for row in rows if not row.identifying}
    assert (visible["Code Meaning"].depth, visible["Rows"].value) == (2, "96")
    shown = " ".join(row.value for row in visible.values()).upper()
    assert not any(secret in shown for secret in ("TEST^", "MRS X", "1970", "2024", "2.25.1001"))
