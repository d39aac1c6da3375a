"""Studies with real files, and ways to look at what was exported from them."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pydicom
import pytest

from tests.builders import breast, write_mammogram
from tests.records.fakes import analysis, square
from workstation.domain.report import Category, ReportForm
from workstation.domain.study import Given
from workstation.reading import reporting
from workstation.reading.importing import import_files
from workstation.reading.reporting_export import export
from workstation.records import findings, reports
from workstation.records.analyses import save_analysis
from workstation.records.studies import load_study

SHAPE = (240, 200)
FORM = ReportForm("Screening", "b", Category.NEGATIVE, Category.SUSPICIOUS)
LIMITS = "It does not look for calcifications."


def filed(db, *paths, **given):
    results = list(import_files(db, paths, Given(**given)))
    assert all(result.study_id for result in results), results
    return load_study(db, results[0].study_id)


def mammography(db, folder, views=("RCC", "LCC", "RMLO", "LMLO"), **tags):
    """Analysed, with no marks."""
    paths = [
        write_mammogram(
            folder / f"{len(list(folder.glob('*.dcm')))}.dcm",
            view[0],
            view[1:],
            breast(SHAPE)[:, :: 1 if view[0] == "L" else -1],
            **{"ImagerPixelSpacing": [0.8, 0.8]} | tags,
        )
        for view in views
    ]
    study = filed(db, *paths)
    for image in study.images:
        save_analysis(db, image.id, result())
    return load_study(db, study.id)


def result(*candidates):
    return replace(analysis(*candidates, model="mg-test 7", shape=SHAPE), limits=LIMITS)


def draw(db, image, x=60, y=84, half=8):
    return findings.draw(db, image.id, square(x, y, half), "Reader")[0]


def sign(db, study, form=FORM, reader="Reader"):
    reports.save_form(db, study.id, form)
    return reporting.sign(db, reporting.compose(db, study.id), reader, acknowledged=True)


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    return subprocess.run([name, *map(str, arguments)], capture_output=True, timeout=120)


def pdf_text(db, study, folder):
    """With every run of white space as one space."""
    [path] = export(db, study.id, "pdf", folder / "report.pdf")
    return " ".join(tool("pdftotext", "-raw", path, "-").stdout.decode().split())


def valid(paths):
    """The DICOM files by kind, once two independent checkers have passed them."""
    found = {}
    for path in (path for path in paths if path.suffix == ".dcm"):
        said = tool("dciodvfy", path).stderr.decode(errors="replace")
        assert "Error" not in said, f"{path.name}: {said}"
        dataset = pydicom.dcmread(path)
        if dataset.Modality == "SR":
            dumped = tool("dsrdump", path)
            assert dumped.returncode == 0 and b"E: " not in dumped.stderr, dumped.stderr
        found.setdefault(path.name.split("-")[0], []).append(dataset)
    return found


def ellipse(x, y, across, down):
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    return np.column_stack([x + across * np.cos(turn), y + down * np.sin(turn)])
