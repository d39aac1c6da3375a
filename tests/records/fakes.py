"""Studies put straight into a database, for tests that need no model and no real pixels."""

import uuid
from datetime import date

import numpy as np

from workstation.domain.analysis import Analysis, Candidate, EvidenceMap, Label, Status
from workstation.domain.geometry import Grid, Outline
from workstation.domain.image import ImageInfo, Modality, Patient, Side
from workstation.domain.study import Given
from workstation.records.analyses import save_analysis
from workstation.records.filing import Filing, new_uid

ANNA = Patient("P1", "Test^Anna", date(1960, 5, 4), "F")


def square(x, y, half=8):
    return Outline.of(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half + (x, y))


def candidate(x, y, score=0.9, **more):
    values = {"malignancy": 0.7, "embedding": np.array([x, y, score], np.float32)} | more
    return Candidate((x, y), square(x, y), score, marked=score >= 0.5, **values)


def analysis(*candidates, model="fake 1", score=0.8, shape=(96, 80)):
    """With no candidates given, it has none."""
    rng = np.random.default_rng(0)
    grey, evidence = rng.integers(0, 256, (2, 24, 20), np.uint8)
    return Analysis(
        Status.OK,
        model,
        label=Label.MALIGNANT if any(each.marked for each in candidates) else Label.NORMAL,
        score=score,
        candidates=candidates,
        evidence=EvidenceMap(Grid.over(shape, (24, 20)), grey, grey > 30, evidence),
        embedding="fake-space",
    )


def add_study(db, patient=ANNA, views=("LCC",), result=None, day=date(2024, 3, 1), **info):
    """Returns the study's id. Its images have no files. `result` is each image's analysis."""
    info = {"modality": Modality.MG, "study_uid": new_uid(), "study_date": day} | info
    for view in views:
        header = ImageInfo((96, 80), patient=patient, side=Side(view[0]), view=view[1:], **info)
        study_id, image_id, _ = Filing(db, Given()).add(header, f"{view}.dcm", uuid.uuid4().hex)
        if result:
            save_analysis(db, image_id, result)
    return study_id
