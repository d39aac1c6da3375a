"""Labelled sets of images."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from workstation.domain.analysis import Label
from workstation.domain.errors import WorkstationError
from workstation.training.tables import Row, read_table

TEST_FOLD = "test"
_FLAGS = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


@dataclass(frozen=True)
class Lesion:
    """A box in stored pixels. Without a label, its pathology is unknown."""

    x: float
    y: float
    w: float
    h: float
    label: Label | None = None
    mask: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Case:
    path: Path
    group: str  # a patient, or near-duplicates where patients are unknown
    label: Label
    fold: str
    duplicate: bool = False  # may be trained on, is never scored
    lesions: tuple[Lesion, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    source: str = ""  # the name of its set

    @property
    def patient(self) -> str:
        """The group, distinct across sets."""
        return f"{self.source}/{self.group}"


@dataclass(frozen=True)
class LabelledSet:
    name: str
    root: Path
    cases: tuple[Case, ...]


def load_set(path: str | os.PathLike[str]) -> LabelledSet:
    root = Path(path).resolve()
    if not (root / "images.csv").is_file():
        raise WorkstationError(f"{path}: no images.csv")
    images = read_table(root / "images.csv", ("file", "label"))
    boxes = root / "lesions.csv"
    lesions = defaultdict(list)
    for row in read_table(boxes, ("file", *"xywh")) if boxes.is_file() else []:
        label = Label(row.cells["label"]) if row.cells.get("label") else None
        mask = root / row.cells["mask"] if row.cells.get("mask") else None
        x, y, w, h = map(row.number, "xywh")
        lesions[row.cells["file"]].append(Lesion(x, y, w, h, label, mask, row.cells))
    return LabelledSet(root.name, root, tuple(_case(root, row, lesions) for row in images))


def _case(root: Path, row: Row, lesions: Mapping[str, list[Lesion]]) -> Case:
    cells = row.cells
    duplicate = _FLAGS[cells.get("duplicate", "").lower()]
    boxes = tuple(lesions.get(cells["file"], ()))
    label = Label(cells["label"])
    path = root / cells["file"]
    return Case(path, cells["group"], label, cells["fold"], duplicate, boxes, cells, root.name)


def read_mask(path: Path) -> np.ndarray:
    content = np.fromfile(path, np.uint8)
    mask = cv2.imdecode(content, cv2.IMREAD_GRAYSCALE) if content.size else None
    if mask is None:
        raise WorkstationError(f"{path}: this mask is not an image")
    return mask > 0
