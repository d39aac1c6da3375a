import shutil
import zipfile
from datetime import date

import cv2
import pytest
from pydicom import uid

from tests.builders import breast, write_dicom, write_mammogram, write_report
from workstation.domain.image import Modality, Patient, Side
from workstation.domain.study import Given
from workstation.reading.importing import Outcome, import_files, survey
from workstation.records import archive, patients, worklist
from workstation.records.database import Database
from workstation.records.studies import load_study, set_report_state

JANE = Patient("J1", "Doe^Jane")
NOBODY = dict.fromkeys(["PatientName", "PatientID", "PatientBirthDate", "PatientSex"])


@pytest.fixture
def db(home):
    with Database(home) as database:
        yield database


def png(path, shade):
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path), breast(bits=8) // 2 + shade)
    return path


def take(db, *paths, **given):
    return list(import_files(db, paths, Given(**given)))


def outcomes(results):
    return [result.outcome for result in results]


def lines(db):
    return worklist.page(db, worklist.Query(descending=False))


def test_a_study_is_copied_in_and_repeating_changes_nothing(db, tmp_path):
    files = [write_mammogram(tmp_path / f"in/{side}.dcm", side) for side in "LR"]
    assert outcomes(take(db, tmp_path / "in")) == [Outcome.ADDED] * 2
    shutil.copytree(tmp_path / "in", tmp_path / "copy")
    assert outcomes(take(db, tmp_path / "in", tmp_path / "copy")) == [Outcome.DUPLICATE] * 4
    [line] = lines(db)
    images = load_study(db, line.study_id).images
    assert [image.info.side for image in images] == [Side.LEFT, Side.RIGHT]
    assert [image.path.read_bytes() for image in images] == [file.read_bytes() for file in files]
    assert not list((db.folder / "incoming").iterdir())


def test_one_instance_in_two_encodings_is_one_image(db, tmp_path):
    write_dicom(tmp_path / "a.dcm", SOPInstanceUID="2.25.7")
    write_dicom(tmp_path / "b.dcm", syntax=uid.JPEG2000Lossless, SOPInstanceUID="2.25.7")
    assert outcomes(take(db, tmp_path)) == [Outcome.ADDED, Outcome.DUPLICATE]
    assert len(list(db.folder.glob("archive/*/*"))) == 1


@pytest.mark.parametrize(
    "change", [{"pixels": breast() // 2}, {"ImageLaterality": "R"}, {"PatientID": "P2"}]
)
def test_another_image_under_the_same_uid_is_kept(db, tmp_path, change):
    write_dicom(tmp_path / "a.dcm", SOPInstanceUID="2.25.7")
    write_dicom(tmp_path / "b.dcm", SOPInstanceUID="2.25.7", **change)
    first, second = take(db, tmp_path)
    assert second.outcome == Outcome.ADDED and second.image_id != first.image_id
    assert "same UID" in second.message


@pytest.mark.parametrize("study_uid", ["2.25.1001", "2.25.2"])
@pytest.mark.parametrize(
    "other",
    [
        {"PatientName": "Other^Person"},
        {"PatientID": "P2"},
        {"PatientBirthDate": "19550505"},
        {"PatientSex": "M"},
    ],
)
def test_two_people_are_never_merged(db, tmp_path, other, study_uid):
    write_dicom(tmp_path / "a.dcm")
    write_dicom(tmp_path / "b.dcm", StudyInstanceUID=study_uid, **other)
    assert "kept apart" in take(db, tmp_path)[1].message
    first, second = lines(db)
    assert [key for key, _ in patients.namesakes(db, first.patient_key)] == [second.patient_key]


@pytest.mark.parametrize(
    "shared",
    [NOBODY, {"PatientID": None}, {"PatientName": "Anonymous", "PatientID": "ANON"}],
)
def test_studies_without_a_real_id_stay_apart(db, tmp_path, shared):
    for name, study in (("a", "2.25.1"), ("b", "2.25.2"), ("c", "2.25.2")):
        take(db, write_dicom(tmp_path / name, StudyInstanceUID=study, **shared))
    first, second = lines(db)
    assert first.patient_key != second.patient_key and second.images == 2


def test_one_person_is_recognised_across_studies(db, tmp_path):
    write_dicom(tmp_path / "a", PatientBirthDate=None)
    write_dicom(tmp_path / "b", StudyInstanceUID="2.25.2", PatientName="TEST^PATIENT^^")
    take(db, tmp_path)
    first, second = lines(db)
    assert first.patient_key == second.patient_key
    assert first.patient.birth_date == date(1970, 1, 1)


def test_unidentified_files_are_together_only_on_the_readers_word(db, tmp_path):
    files = [png(tmp_path / f"{shade}.png", shade) for shade in range(6)]
    take(db, *files[:2])
    take(db, *files[2:4], together=True)
    take(db, *files[4:], together=True)
    assert [line.images for line in lines(db)] == [1, 1, 2, 2]
    assert len({line.patient_key for line in lines(db)}) == 4
    assert lines(db)[0].label == "Unidentified (0.png)"


def test_what_the_reader_gives_fills_gaps_and_never_overrides(db, tmp_path):
    write_dicom(tmp_path / "a.dcm")
    png(tmp_path / "b.png", 0), png(tmp_path / "c.png", 1)
    gaps = survey([tmp_path / "a.dcm"])
    assert (gaps.images, gaps.patient, gaps.modality, gaps.unplaced) == (1, 0, 0, ())
    placed = {str(tmp_path / "c.png"): (Side.LEFT, "cc")}
    take(
        db, tmp_path, patient=JANE, modality=Modality.MG, side=Side.RIGHT, view="MLO", placed=placed
    )
    dicom, pictures = (load_study(db, line.study_id) for line in lines(db))
    assert (dicom.patient.patient_id, pictures.patient) == ("P1", JANE)
    facts = [(image.info.side, image.info.view) for image in dicom.images + pictures.images]
    assert facts == [("L", "CC"), ("R", "MLO"), ("L", "CC")]


@pytest.mark.parametrize(("name", "expected"), [("", ["", "77"]), ("Test^Patient", ["77", "77"])])
def test_a_file_that_names_someone_follows_the_reader_only_if_they_agree(
    db, tmp_path, name, expected
):
    write_dicom(tmp_path / "a.dcm", PatientID=None)
    png(tmp_path / "b.png", 0)
    take(db, tmp_path, patient=Patient("77", name))
    assert [line.patient.patient_id for line in lines(db)] == expected
    assert lines(db)[1].patient.name == name


def test_a_name_alone_does_not_join_imports_but_a_chosen_patient_does(db, tmp_path):
    for shade in (0, 1):
        take(db, png(tmp_path / f"{shade}.png", shade), patient=Patient(name="Doe^Jane"))
    take(db, png(tmp_path / "2.png", 2), patient_key=1)
    assert [line.patient_key for line in lines(db)] == [1, 2, 1]


def test_importing_again_fills_gaps_but_moves_nobody(db, tmp_path):
    file = png(tmp_path / "a.png", 0)
    take(db, file, patient=JANE, side=Side.LEFT)
    [again] = take(db, file, patient=Patient("X9"), modality=Modality.US, side=Side.RIGHT)
    info = load_study(db, 1).images[0].info
    assert (info.patient, info.modality, info.side) == (JANE, Modality.US, Side.LEFT)
    assert "another patient" in again.message


def test_an_interrupted_import_resumes_into_the_same_study(db, tmp_path):
    for shade in range(3):
        png(tmp_path / f"{shade}.png", shade)
    stopped = import_files(db, [tmp_path], Given(together=True))
    next(stopped)
    stopped.close()
    take(db, tmp_path, together=True)
    assert [line.images for line in lines(db)] == [3]


def test_a_reused_folder_does_not_join_the_next_person_to_the_last(db, tmp_path):
    png(tmp_path / "a.png", 0)
    take(db, tmp_path, together=True)
    png(tmp_path / "a.png", 1)
    take(db, tmp_path, together=True)
    assert len({line.patient_key for line in lines(db)}) == 2


@pytest.mark.parametrize("raw_name", ["a-raw", "z-raw"])
def test_a_raw_twin_is_kept_but_not_hung(db, tmp_path, raw_name):
    raw = {"PresentationIntentType": "FOR PROCESSING"}
    write_mammogram(tmp_path / raw_name, "L", **raw)
    write_mammogram(tmp_path / "m-shown", "L")
    write_mammogram(tmp_path / "only-raw", "R", **raw)
    take(db, tmp_path)
    hung = {(image.info.side, image.info.for_processing) for image in load_study(db, 1).images}
    assert hung == {("L", False), ("R", True)} and lines(db)[0].images == 3


def test_bad_files_are_named_and_the_rest_goes_on(db, tmp_path):
    write_report(tmp_path / "0-report.dcm", "Earlier opinion.")
    (tmp_path / "1-cut.dcm").write_bytes(write_dicom(tmp_path / "good.dcm").read_bytes()[:-999])
    write_dicom(tmp_path / "2-ct.dcm", Modality="CT", SOPClassUID=uid.CTImageStorage)
    (tmp_path / "3-notes.txt").write_text("hello")
    results = take(db, tmp_path, tmp_path / "absent")
    assert outcomes(results) == ["failed", "skipped", "skipped", "added", "failed", "skipped"]
    assert all(result.message for result in results if result.outcome != Outcome.ADDED)
    take(db, tmp_path)
    [document] = load_study(db, 1).documents
    assert "Earlier opinion." in document.text


def test_an_image_that_comes_after_signing_is_pointed_out(db, tmp_path):
    take(db, write_mammogram(tmp_path / "a", "L"))
    set_report_state(db, 1, True, "1")
    assert "already signed" in take(db, write_mammogram(tmp_path / "b", "R"))[0].message


def test_a_zip_leaves_no_unpacked_copy(db, tmp_path):
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as packed:
        packed.write(write_dicom(tmp_path / "a.dcm"), "a.dcm")
    assert outcomes(take(db, tmp_path / "study.zip")) == [Outcome.ADDED]
    assert not list((db.folder / "incoming").iterdir())


def test_a_file_placed_without_its_row_is_swept(db, tmp_path):
    staging = archive.stage(db, write_dicom(tmp_path / "a.dcm"))
    with pytest.raises(KeyboardInterrupt), staging as staged, archive.placing(db, staged):
        raise KeyboardInterrupt
    archive.sweep(db)
    assert not list(db.folder.glob("archive/*/*"))
