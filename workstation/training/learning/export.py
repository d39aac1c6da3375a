"""The database as a labelled set in the `images.csv` format, for full retraining."""

import csv
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from workstation.domain.analysis import Label
from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Finding, Verdict
from workstation.domain.image import Modality, Picture, Side
from workstation.domain.study import ReadingStatus, Study, StudyImage
from workstation.imaging.files import load_picture
from workstation.imaging.regions import fill
from workstation.records import examples
from workstation.records.database import Database
from workstation.records.studies import load_study
from workstation.training.learning.examples import IS_MALIGNANT, fold_of

_IMAGE_COLUMNS = ["file", "group", "label", "fold", "side", "view", "pixel_mm", "basis"]
_LESION_COLUMNS = ["file", "x", "y", "w", "h", "label", "mask"]
UNLABELLED = "unlabelled"


@dataclass(frozen=True)
class Exported:
    labels: Counter[str]  # images by label; "" for those in the unlabelled folder
    unreadable: int

    def __str__(self) -> str:
        counts = ", ".join(f"{self.labels[label]} {label}" for label in Label)
        text = f"Exported images: {counts}."
        if self.labels[""]:
            text += f" {self.labels['']} more, whose outcome is unknown, are in “{UNLABELLED}”."
        return text + (f" {self.unreadable} could not be read." if self.unreadable else "")


@dataclass
class _Set:
    folder: Path
    images: list[list[object]] = field(default_factory=list)
    lesions: list[list[object]] = field(default_factory=list)

    def save_png(self, name: str, pixels: np.ndarray) -> str:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        ordered = pixels[..., ::-1] if pixels.ndim == 3 else pixels
        (self.folder / name).write_bytes(cv2.imencode(".png", np.ascontiguousarray(ordered))[1])
        return name

    def save_tables(self) -> None:
        tables: dict[str, list[Sequence[object]]] = {
            "images": [_IMAGE_COLUMNS, *self.images],
            "lesions": [_LESION_COLUMNS, *self.lesions],
        }
        for name, rows in tables.items() if self.images else ():
            with (self.folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)


def export_set(
    db: Database,
    modality: Modality,
    out: Path,
    progress: Callable[[float], object] = lambda _: None,
) -> Exported:
    """The folder appears whole or not at all. Patients are numbers; pixels keep burnt-in text."""
    if out.exists() and any(out.iterdir()):
        raise WorkstationError(f"{out} is not empty. Choose a new folder.")
    studies, unreadable = examples.read_studies(db, modality), 0
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.absolute().parent) as scratch:
        (draft := Path(scratch) / "set").mkdir(0o700)
        labelled, unlabelled = _Set(draft), _Set(draft / UNLABELLED)
        for number, row in enumerate(studies):
            progress(number / len(studies))
            study = load_study(db, row["id"], evidence=False)
            outcomes = examples.outcomes_of(db, [finding.id for finding in study.findings])
            for image in study.images:
                if image.info.modality is not modality or not _is_read(study, image):
                    continue
                try:
                    picture = load_picture(image.path, image.info)
                except WorkstationError:
                    unreadable += 1
                    continue
                label, basis = _label(study, image, outcomes, _category(row, image.info.side))
                target = labelled if label else unlabelled
                file = _write_picture(target, image, picture, outcomes)
                facts = [image.info.side or "", _view(image), _pixel_mm(picture), basis]
                key = study.patient_key
                target.images.append([file, f"p{key}", label, fold_of(key), *facts])
        if not labelled.images and not unlabelled.images:
            raise WorkstationError(f"No {modality.display_name.lower()} image is fully read yet.")
        labelled.save_tables()
        unlabelled.save_tables()
        if out.exists():
            out.rmdir()
        draft.rename(out)
    return Exported(Counter(str(row[2]) for row in labelled.images + unlabelled.images), unreadable)


def _accepted(image: StudyImage) -> list[Finding]:
    return [finding for finding in image.findings if finding.verdict is Verdict.ACCEPTED]


def _is_read(study: Study, image: StudyImage) -> bool:
    if image.info.unsupported or any(f.marked and not f.decision for f in image.findings):
        return False
    return study.status is ReadingStatus.SIGNED or any(f.decision for f in image.findings)


def _category(report: sqlite3.Row, side: Side | None) -> str:
    """The signed category of this breast; of the worse one where the side is unknown."""
    right, left = report["right_category"] or "", report["left_category"] or ""
    either = "0" if "0" in (right, left) else max(right, left)
    return {Side.RIGHT: right, Side.LEFT: left, None: either}[side]


def _lesion_label(outcome: str | None) -> str:
    return {True: Label.MALIGNANT, False: Label.BENIGN, None: ""}[IS_MALIGNANT.get(outcome)]


def _label(
    study: Study, image: StudyImage, outcomes: Mapping[int, str], category: str
) -> tuple[str, str]:
    """The image's label, empty if it is unknown, and what it rests on."""
    proven = {_lesion_label(outcomes.get(finding.id)) for finding in _accepted(image)}
    if Label.MALIGNANT in proven:
        return Label.MALIGNANT, "biopsy"
    if proven == {Label.BENIGN}:
        return Label.BENIGN, "biopsy"
    if proven:
        return (Label.BENIGN, "BI-RADS 2") if category == "2" else ("", "")
    side = image.info.side
    same_breast = [i for i in study.images if side is None or i.info.side in (side, None)]
    clear = category in ("", "1", "2") and not any(map(_accepted, same_breast))
    # A slide without findings is tissue that was cut out for a reason.
    return (
        (Label.NORMAL, "reader")
        if clear and image.info.modality != Modality.HISTOLOGY
        else ("", "")
    )


def _view(image: StudyImage) -> str:
    """Free text from a header has no place in a file that a spreadsheet opens."""
    return image.info.view if image.info.view.isalnum() else ""


def _pixel_mm(picture: Picture) -> str:
    rows, columns = picture.info.shape
    spacing = picture.info.spacing_at((columns / 2, rows / 2))
    if spacing is None:
        return ""
    width, height = picture.grid.cell * (spacing.x_mm, spacing.y_mm)
    return f"{(width + height) / 2:.5f}" if np.isclose(width, height, rtol=0.02) else ""


def _write_picture(
    target: _Set, image: StudyImage, picture: Picture, outcomes: Mapping[int, str]
) -> str:
    """The pixels that a model is given, hung, with a mask and a box for each accepted finding."""
    hang = image.info.hanging.apply
    file = target.save_png(f"images/{image.id}.png", hang(picture.pixels))
    for finding in _accepted(image):
        inside = fill(finding.outline, picture.grid)
        cell = np.round(picture.grid.to_cells(finding.point))[::-1].astype(int)
        inside[*cell.clip(0, np.array(inside.shape) - 1)] = True  # if smaller than a pixel
        mask = np.ascontiguousarray(hang(inside), np.uint8) * 255
        name = target.save_png(f"masks/{finding.id}.png", mask)
        label = _lesion_label(outcomes.get(finding.id))
        target.lesions.append([file, *cv2.boundingRect(mask), label, name])
    return file
