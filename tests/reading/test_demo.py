import math
import shutil
import subprocess
from collections import Counter

import pytest

from workstation.analysis.catalogue import Catalogue
from workstation.analysis.pipeline import analyse
from workstation.domain.image import Modality
from workstation.imaging.files import load_picture, read_info
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.reading.demo import write_demo


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return {path.stem: path for path in write_demo(tmp_path_factory.mktemp("demo"))}


def test_the_studies_are_complete_and_say_that_they_are_synthetic(files):
    infos = [read_info(path) for path in files.values()]
    studies = Counter((info.patient.patient_id, info.study_uid, info.modality) for info in infos)
    assert [(patient, modality, count) for (patient, _, modality), count in studies.items()] == [
        ("DEMO-1", "mg", 4),
        ("DEMO-1", "mg", 4),
        ("DEMO-2", "mg", 4),
        ("DEMO-3", "us", 1),
        ("DEMO-4", "histology", 1),
    ]
    assert all(info.patient.name.startswith("SYNTHETIC^") for info in infos)
    assert all(info.spacing and info.side and not info.unsupported for info in infos)


@pytest.mark.parametrize("view", ["CC", "MLO"])
def test_the_shipped_detector_marks_the_mass(files, home, view):
    model = Catalogue(home / "models").for_modality(Modality.MG)
    strongest = analyse(load_picture(files[f"synthetic-1-L{view}"]), model).candidates[0]
    assert strongest.marked
    assert math.dist(strongest.point, mammogram("L", view, mass=17).lesion) < 50


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="needs dicom3tools")
@pytest.mark.parametrize("name", ["1-RMLO", "4-US", "5-HE"])
def test_the_files_are_valid_dicom(files, name):
    checked = subprocess.run(["dciodvfy", files[f"synthetic-{name}"]], capture_output=True)
    assert b"Error" not in checked.stderr
