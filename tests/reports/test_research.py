import json
from dataclasses import replace
from datetime import date

import numpy as np
import pydicom
import pytest
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from tests.builders import STUDY_UID, breast, dataset, item, save, scan_region, write_ultrasound
from tests.reports.studies import FORM, draw, filed, mammography, sign, valid
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.domain.report import Biopsy, Outcome
from workstation.imaging.files import read_info, render
from workstation.reading import reporting
from workstation.reading import reporting_lesions as lesions
from workstation.reading.reporting_export import export
from workstation.reports.pictures import FONTS
from workstation.reports.research.lettering import find_text

SECRET = "Zebrowska"
SIZE = (480, 400)


def lettered(pixels, *places, ink=255, size=16):
    """The pixels with a name burnt in at each place, and where its ink is."""
    mask = Image.new("L", pixels.shape[1::-1])
    for place in places:
        font = ImageFont.truetype(FONTS / "NotoSans-Regular.ttf", size)
        ImageDraw.Draw(mask).text(place, f"{SECRET} 1970", 255, font)
    share = np.asarray(mask) / 255
    mixed = share if pixels.ndim == 2 else share[..., None]
    return (pixels * (1 - mixed) + ink * mixed).astype(pixels.dtype), share > 0.3


def speckle(shape):
    return np.random.default_rng(0).rayleigh(14, shape).clip(0, 90).astype(np.uint8) + 50


def assert_clean(paths, out):
    for path in paths:
        held = path.read_bytes() + str(path.relative_to(out)).encode()
        for told in (SECRET, SECRET.upper(), STUDY_UID, "20240115", "2024-0", "19700101", "1970-"):
            assert told.encode() not in held, (path.name, told)


def test_nothing_that_names_the_patient_leaves_a_dicom_study(db, tmp_path):
    pixels, ink = lettered(breast(SIZE), (270, 5), (40, 260), ink=4095)
    places = ("PatientName", "PatientID", "AccessionNumber", "StudyDescription", "Manufacturer")
    source = dataset(pixels, **dict.fromkeys(places, SECRET), ViewPosition=SECRET.upper(), KVP=28)
    source.RequestAttributesSequence = [
        item(ScheduledProtocolCodeSequence=[item(CodeMeaning=SECRET)])
    ]
    source.private_block(0x0009, "VENDOR", create=True).add_new(1, "LO", SECRET)
    source.add_new(0x60000022, "LO", SECRET)
    source.file_meta.SourceApplicationEntityTitle = SECRET
    source.preamble = SECRET.encode().ljust(128)
    study = filed(db, save(tmp_path / f"{SECRET}.dcm", source))
    finding = draw(db, study.images[0], 120, 168)
    stated = {"note": SECRET, "descriptors": {"shape": "oval", "margin": SECRET}}
    lesions.restate(db, finding, lambda details: replace(details, **stated), SECRET)
    lesions.record_biopsy(db, Biopsy(finding, date(2024, 2, 1), Outcome.BENIGN, SECRET, SECRET))
    sign(db, study, replace(FORM, indication=SECRET), reader=SECRET)
    reporting.add_addendum(db, study.id, SECRET, SECRET)

    paths = export(db, study.id, "research", tmp_path / "out")
    assert_clean(paths, tmp_path / "out")
    [clean] = valid(paths)["image"]
    assert (clean.PatientIdentityRemoved, clean.KVP) == ("YES", 28)
    assert source.SOPInstanceUID.encode() not in paths[0].read_bytes()
    assert not any(element.is_private for element in clean.iterall())
    assert not clean.pixel_array[ink].any()
    assert np.array_equal(clean.pixel_array[100:220, :200], pixels[100:220, :200])
    info = read_info(paths[0])
    assert (info.modality, info.side, info.spacing.x_mm) == ("mg", "L", 0.1)
    [found] = json.loads(paths[-1].read_bytes())["images"][0]["findings"]
    assert (found["x"], found["descriptors"], found["biopsy"]) == (120, {"shape": "oval"}, "benign")


def test_a_png_loses_its_text_chunks_and_its_name(db, tmp_path):
    pixels, ink = lettered(breast(SIZE, 8), (270, 5))
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Author", SECRET)
    Image.fromarray(pixels).save(tmp_path / f"{SECRET}.png", pnginfo=chunks)
    study = filed(db, tmp_path / f"{SECRET}.png", modality=Modality.MG)
    paths = export(db, study.id, "research", tmp_path / "out")
    assert_clean(paths, tmp_path / "out")
    clean = np.asarray(Image.open(paths[0]))
    assert not clean[ink].any() and np.array_equal(clean[100:380, :200], pixels[100:380, :200])


@pytest.mark.parametrize("regions", [None, [scan_region(60, 60, 339, 299)]])
def test_every_frame_of_a_cine_loses_its_panel_and_its_text(db, tmp_path, regions):
    frame = np.zeros((330, 400), np.uint8)
    frame[60:300, 60:340] = speckle((240, 280))
    first, _ = lettered(frame, (10, 10))
    second, ink = lettered(frame, (10, 10), (100, 260))
    cine = np.stack([first, second])
    study = filed(db, write_ultrasound(tmp_path / "a", cine, SequenceOfUltrasoundRegions=regions))
    [clean] = valid(export(db, study.id, "research", tmp_path / "out"))["image"]
    assert not clean.pixel_array[:, ink].any()
    assert np.array_equal(clean.pixel_array[:, 70:230, 70:330], cine[:, 70:230, 70:330])


@pytest.mark.parametrize("size", [12, 20, 70])
@pytest.mark.parametrize("turns", [0, 1])
def test_text_is_found_at_any_size_and_on_its_side(size, turns):
    pixels, ink = lettered(speckle((300, 700)), (30, 100), size=size)
    found = find_text(np.ascontiguousarray(np.rot90(pixels, turns)))
    assert found[np.rot90(ink, turns)].all()
    assert not find_text(speckle((300, 700))).any()


def test_what_cannot_be_made_safe_is_withheld(db, tmp_path):
    Image.fromarray(breast(SIZE, 8)).save(tmp_path / "a.png")
    with pytest.raises(WorkstationError, match="modality is not known"):
        export(db, filed(db, tmp_path / "a.png").id, "research", tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())
    study = mammography(db, tmp_path, ["RCC", "LCC"])
    study.images[0].path.unlink()
    paths = {path.name: path for path in export(db, study.id, "research", tmp_path / "out")}
    assert "image-1.dcm" not in paths
    assert paths["remarks.txt"].read_text() == "image-1.dcm is withheld: it cannot be read.\n"


def test_a_patient_keeps_one_pseudonym_and_the_picture_its_look(db, tmp_path):
    sigmoid = {"VOILUTFunction": "SIGMOID", "WindowWidth": 1500}
    studies = [
        mammography(db, tmp_path, ["LCC"], StudyInstanceUID=f"2.25.{n}", **sigmoid, **who)
        for n, who in enumerate([{}, {}, {"PatientID": "P2", "PatientName": "B^B"}], 1)
    ]
    files = [export(db, study.id, "research", tmp_path / "out")[0] for study in studies]
    one, again, other = (pydicom.dcmread(path) for path in files)
    assert one.PatientID == again.PatientID != other.PatientID
    assert one.StudyInstanceUID != again.StudyInstanceUID and valid(files[:1])
    assert np.array_equal(
        render(files[0])[60:180, :100], render(studies[0].images[0].path)[60:180, :100]
    )
