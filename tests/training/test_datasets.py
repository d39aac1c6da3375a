import cv2
import numpy as np
import pytest

from tests.builders import write_dicom
from tests.training.sets import texture, write_texture
from workstation.domain.errors import WorkstationError
from workstation.training.datasets import load_set
from workstation.training.splits import deal, validation_part

IMAGES = "file,group,label,fold\nimages/a.png,p1,benign,0\nimages/b.png,p2,malignant,1\n"
LESIONS = "file,x,y,w,h,label\nimages/b.png,1.5,2,30,40,malignant\n"


def load(root, images=IMAGES, lesions=LESIONS):
    for seed, name in enumerate("ab"):
        write_texture(root / "images" / f"{name}.png", seed)
    (root / "images.csv").write_bytes(images if isinstance(images, bytes) else images.encode())
    (root / "lesions.csv").write_bytes(lesions.encode())
    return [
        (c.path.name, c.group, c.label, c.fold, [(b.x, b.y, b.w, b.h, b.label) for b in c.lesions])
        for c in load_set(root).cases
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace("1.5", "1,5"),
        lambda text: "Our cases\n\n" + text.replace("\n", ",,\n") + ",,,\n",
        lambda text: text.replace(",", " ,\t").replace("file", "File").replace("mal", "Mal"),
        lambda text: text.replace(",", "\t").replace("/", "\\").replace("\t1\n", "\t1.0\n"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert load(tmp_path, saved(IMAGES), saved(LESIONS)) == [
        ("a.png", "p1", "benign", "0", []),
        ("b.png", "p2", "malignant", "1", [(1.5, 2, 30, 40, "malignant")]),
    ]


@pytest.mark.parametrize(
    ("images", "lesions", "message"),
    [
        (IMAGES.replace("benign", "cyst"), LESIONS, "images.csv, row 2: label is 'cyst'"),
        (IMAGES.replace("p2", "p1"), LESIONS, "row 3: patient 'p1' is in two folds"),
        (IMAGES.replace("p2", ""), LESIONS, "row 3: group is empty"),
        (IMAGES.replace("a.png", "c.png"), LESIONS, "row 2: there is no file"),
        (IMAGES.replace("a.png", "b.png"), LESIONS, "row 3: 'images/b.png' is listed twice"),
        (IMAGES.replace("group", "who"), LESIONS, "no row names the columns file, group, label"),
        (IMAGES.replace("p2", "é").encode("cp1252"), LESIONS, "row 3: not UTF-8"),
        (IMAGES, LESIONS.replace("b.png", "z.png"), "lesions.csv, row 2: 'images/z.png' is not"),
        (IMAGES, LESIONS.replace("1.5", '"1,234"'), "row 2: x is '1,234', which can be read two"),
        (IMAGES, LESIONS.replace("1.5", "1,5"), "row 2: more cells than columns"),
        (IMAGES, LESIONS.replace("30", "nan"), "row 2: w is 'nan'"),
    ],
)
def test_an_error_names_the_row(tmp_path, images, lesions, message):
    with pytest.raises(WorkstationError, match=message):
        load(tmp_path, images, lesions)


def test_class_folders_go_by_patient_and_keep_copies_together(tmp_path):
    for number in range(6):
        write_texture(tmp_path / "Benign" / f"patient {number // 2}" / f"{number}.png", number)
        write_texture(tmp_path / "malignant" / f"m{number}.png", 10 + number)
    write_texture(tmp_path / "test" / "normal" / "n.png", 20)
    cv2.imwrite(str(tmp_path / "malignant" / "m9.jpg"), cv2.resize(texture(10), (120, 96)))
    (tmp_path / "malignant" / "._m1.png").write_text("litter")

    cases = {case.path.stem: case for case in load_set(tmp_path).cases}

    assert len(cases) == 14
    assert (cases["0"].label, cases["0"].group) == ("benign", "patient 0")
    assert cases["0"].fold == cases["1"].fold != cases["2"].fold
    assert (cases["m9"].group, cases["m9"].fold) == (cases["m0"].group, cases["m0"].fold)
    assert [name for name, case in cases.items() if case.duplicate] == ["m9"]
    assert cases["n"].fold == "test"


def test_dicom_in_class_folders_goes_by_patient_id(tmp_path):
    for label in ("benign", "malignant"):
        (tmp_path / label).mkdir()
        write_dicom(tmp_path / label / "a.dcm", PatientID="7")
    assert {(case.group, case.fold) for case in load_set(tmp_path).cases} == {("7", "0")}


def test_an_image_outside_the_class_folders_is_not_dropped_silently(tmp_path):
    write_texture(tmp_path / "benign" / "a.png", 0)
    write_texture(tmp_path / "cancer" / "b.png", 1)
    with pytest.raises(WorkstationError, match=r"b\.png: no folder above it is named"):
        load_set(tmp_path)


def test_busi_as_published(tmp_path):
    masks = {"benign (1)_mask": (5, 9), "benign (1)_mask_1": (30, 40), "normal (1)_mask": (0, 0)}
    for seed, label in enumerate(("benign", "normal")):
        write_texture(tmp_path / "Dataset_BUSI_with_GT" / label / f"{label} (1).png", seed)
    for name, (left, right) in masks.items():
        mask = np.zeros((64, 80), np.uint8)
        mask[10:20, left:right] = 255
        cv2.imwrite(str(tmp_path / "Dataset_BUSI_with_GT" / name[:6] / f"{name}.png"), mask)
    busi = load_set(tmp_path)
    assert busi.name == "busi"
    assert [[(b.x, b.y, b.w, b.h) for b in case.lesions] for case in busi.cases] == [
        [(5, 10, 4, 10), (30, 10, 10, 10)],
        [],
    ]


def test_breakhis_as_published(tmp_path):
    for slide in ("B_A-14-22549AB", "B_A-14-22549CD", "M_DC-14-2523"):
        folder = tmp_path / "histology_slides" / "breast" / "SOB" / slide / "40X"
        write_texture(folder / f"SOB_{slide}-40-001.png", 0)
    assert [(c.source, c.group, c.label) for c in load_set(tmp_path).cases] == [
        ("breakhis", "14-22549", "benign"),
        ("breakhis", "14-22549", "benign"),
        ("breakhis", "14-2523", "malignant"),
    ]


def test_mini_mias_as_published(tmp_path):
    for number in (3, 4, 5):
        write_texture(tmp_path / f"mdb00{number}.pgm", number, (100, 100))
    (tmp_path / "Info.txt").write_text(
        "INFORMATION\nmdb003 D NORM \nmdb004 F CIRC B\n"
        "mdb005 G SPIC M 40 30 5\nmdb005 G CALC B *NOTE 3*\nmdb006 F NORM\n"
    )
    cases = load_set(tmp_path).cases
    assert [(c.group, c.label) for c in cases] == [
        ("p2", "normal"),
        ("p2", "benign"),
        ("p3", "malignant"),
    ]
    assert [(b.x, b.y, b.w, b.h) for c in cases for b in c.lesions] == [(35, 65, 10, 10)]


def test_dealing_keeps_groups_whole_and_spreads_a_rare_label():
    groups, labels = [i // 2 for i in range(60)], ["rare"] * 10 + ["common"] * 50
    folds = deal(groups, labels)
    assert folds[::2] == folds[1::2]
    assert np.bincount(folds).tolist() == [12] * 5
    assert set(folds[:10]) == {0, 1, 2, 3, 4}


def test_a_validation_part_leaves_every_label_to_train_on():
    labels = np.array(["a", "b", "c", "a", "a", "a", "a"])
    for seed in range(10):
        assert set(labels[~validation_part(range(7), labels.tolist(), seed)]) == {"a", "b", "c"}
