"""Past findings that look like this one to the model, and what became of them."""

from dataclasses import dataclass

import numpy as np

from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Finding
from workstation.domain.report import Outcome
from workstation.domain.study import StudyImage
from workstation.records import examples
from workstation.records.database import Database, one
from workstation.records.findings import load_finding
from workstation.records.studies import load_image

MOST_COMPARED = 20_000
_ENOUGH_TO_STANDARDISE = 20


@dataclass(frozen=True)
class Similar:
    study_id: int
    image: StudyImage
    finding: Finding
    outcome: Outcome | None  # of its biopsy
    similarity: float  # cosine


def similar_findings(db: Database, finding_id: int, count: int = 5) -> list[Similar]:
    """Accepted and rejected findings of other studies, the most alike first."""
    with db.read() as sql:
        own = one(sql, "findings", finding_id, "image_id, embedding, embedding_name")
        if own["embedding"] is None:
            raise WorkstationError("No model has described this finding, so none compares with it.")
        study_id, modality = one(sql, "images", own["image_id"], "study_id, modality")
        decided = examples.decided_findings(db, own["embedding_name"], MOST_COMPARED)
        past = [r for r in decided if r["study_id"] != study_id and r["modality"] == modality]
        cosines = _cosines(examples.embeddings([own, *past]))
        best = np.argsort(-cosines, kind="stable")[:count]
        outcomes = examples.outcomes_of(db, [past[index]["id"] for index in best])
        found = []
        for index in best:
            finding = load_finding(db, past[index]["id"])
            outcome = Outcome(outcomes[finding.id]) if finding.id in outcomes else None
            image = load_image(db, finding.image_id, evidence=False)
            cosine = float(cosines[index])
            found.append(Similar(past[index]["study_id"], image, finding, outcome, cosine))
        return found


def close_up(image: StudyImage, finding: Finding, side: int) -> np.ndarray:
    """A square around the finding, hung like its image. Black beyond the image's edge."""
    from PIL import Image

    from workstation.imaging.files import load_picture

    picture = load_picture(image.path, image.info)
    corners = picture.grid.to_cells(np.reshape(finding.outline.bounds, (2, 2)))
    centre, reach = corners.mean(0), max(0.8 * np.ptp(corners, axis=0).max(), 8)
    left, top, right, bottom = np.concatenate([centre - reach, centre + reach]).tolist()
    square = Image.fromarray(picture.pixels).crop((left, top, right, bottom)).resize((side, side))
    return np.ascontiguousarray(image.info.hanging.apply(np.asarray(square.convert("RGB"))))


def _cosines(vectors: np.ndarray) -> np.ndarray:
    """Between the first row and each other. What all findings share would hide what differs."""
    if len(vectors) >= _ENOUGH_TO_STANDARDISE:
        spread = vectors.std(0)
        vectors = (vectors - vectors.mean(0)) / (spread + 0.1 * spread.mean() + 1e-12)
    lengths = np.linalg.norm(vectors, axis=1) + 1e-12
    return vectors[1:] @ vectors[0] / (lengths[1:] * lengths[0])
