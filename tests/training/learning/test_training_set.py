from datetime import date

import cv2
import numpy as np
import pytest
from pydicom.uid import generate_uid

from tests.builders import LAYOUTS, breast, write_mammogram
from tests.records.fakes import analysis, candidate
from workstation.cli.main import main
from workstation.domain.errors import CancelledError
from workstation.domain.finding import Verdict
from workstation.domain.geometry import Orientation
from workstation.domain.image import Modality
from workstation.domain.report import Biopsy, Outcome
from workstation.reading.importing import import_files
from workstation.records.analyses import save_analysis
from workstation.records.database import Database
from workstation.records.findings import decide
from workstation.records.reports import add_biopsy
from workstation.records.studies import load_image
from workstation.training.datasets import load_set, read_mask
from workstation.training.learning.export import export_set

SPOT = (30, 60)


@pytest.fixture
def add(home, tmp_path):
    """Files a mammogram with a bright spot, on which the model has a mark."""
    with Database(home) as db:

        def one(verdict, outcome=None, layout=Orientation(), view="LCC", scale=1, **tags):
            pixels = breast() // 2
            pixels[SPOT[1] - 2 : SPOT[1] + 3, SPOT[0] - 2 : SPOT[0] + 3] = 4095
            pixels = pixels.repeat(scale, 0).repeat(scale, 1)
            uid = generate_uid()
            tags = {"StudyInstanceUID": uid, "PatientID": uid[-9:], "PatientName": "Secret", **tags}
            file = write_mammogram(
                tmp_path / f"{uid}.dcm", view[0], view[1:], pixels, layout, **tags
            )
            (result,) = import_files(db, [file])
            x, y = layout.move((np.array(SPOT) + 0.5) * scale - 0.5, pixels.shape)
            save_analysis(db, result.image_id, analysis(candidate(x, y)))
            (finding,) = load_image(db, result.image_id).findings
            if verdict:
                decide(db, finding.id, verdict, "reader")
            if outcome:
                add_biopsy(db, Biopsy(finding.id, date(2024, 3, 1), outcome))

        one.db = db
        yield one


def test_lesions_lie_on_the_same_pixels_in_every_layout_and_size(add, tmp_path):
    for layout in LAYOUTS:
        add(Verdict.ACCEPTED, Outcome.MALIGNANT, layout)
    add(Verdict.ACCEPTED, Outcome.MALIGNANT, LAYOUTS[-1], scale=24)
    assert main(["learn", "--export", str(tmp_path / "set")]) == 0
    cases = load_set(tmp_path / "set").cases
    assert len(cases) == 9
    for case in cases:
        pixels, (lesion,) = cv2.imread(str(case.path), cv2.IMREAD_GRAYSCALE), case.lesions
        expected = (np.array(SPOT) + 0.5) * len(pixels) / 96
        centre = lesion.x + lesion.w / 2, lesion.y + lesion.h / 2
        assert centre == pytest.approx(expected, abs=1)
        assert pixels[int(centre[1]), int(centre[0])] == pixels.max()
        assert read_mask(lesion.mask)[int(centre[1]), int(centre[0])]


def test_only_what_is_known_becomes_a_label(add, tmp_path):
    anna = {"StudyInstanceUID": generate_uid(), "PatientID": "A"}
    add(Verdict.ACCEPTED, Outcome.MALIGNANT, **anna)
    add(Verdict.REJECTED, view="RCC", **anna)
    add(Verdict.REJECTED, view="LMLO", **anna)  # the cancer's breast: not normal
    add(Verdict.ACCEPTED, Outcome.BENIGN)
    add(Verdict.ACCEPTED, Outcome.INADEQUATE)
    add(Verdict.ACCEPTED)
    add(None)
    exported = export_set(add.db, Modality.MG, out := tmp_path / "set")
    cases = load_set(out).cases
    assert [(c.label, [lesion.label for lesion in c.lesions]) for c in cases] == [
        ("malignant", ["malignant"]),
        ("normal", []),
        ("benign", ["benign"]),
    ]
    assert cases[0].group == cases[1].group != cases[2].group
    assert exported.labels[""] == len(list((out / "unlabelled" / "images").iterdir())) == 3
    assert not [file for file in out.rglob("*.*") if b"Secret" in file.read_bytes()]


def test_an_export_overwrites_nothing_and_leaves_no_part(add, tmp_path, capsys):
    def cancel(_):
        raise CancelledError

    add(Verdict.REJECTED)
    assert main(["learn", "--export", str(tmp_path)]) == 1
    assert "not empty" in capsys.readouterr().err
    with pytest.raises(CancelledError):
        export_set(add.db, Modality.MG, tmp_path / "parent" / "set", cancel)
    assert not list((tmp_path / "parent").iterdir())
