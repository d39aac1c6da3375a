"""Labelled sets of images."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from workstation.domain.analysis import Label
from workstation.domain.errors import WorkstationError
from workstation.training.duplicates import copy_sets
from workstation.training.layouts import Listing, list_folder
from workstation.training.splits import deal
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
    """A folder with images.csv, class folders, or BUSI, BreakHis or mini-MIAS as published.

    Where the set gives no folds, they are dealt by patient.
    """
    root = Path(path).resolve()
    root = root.parent if root.name == "images.csv" else root
    if not root.is_dir():
        raise WorkstationError(f"{path}: a labelled set is a folder, and this is none")
    listing = _read_manifests(root) if (root / "images.csv").is_file() else list_folder(root)
    if not listing.images:
        raise WorkstationError(
            f"{path}: no labelled images. Give a folder with images.csv, or with images in "
            "folders named normal, benign and malignant."
        )
    lesions = _lesions(root, listing)
    cases = [_case(root, row, lesions, listing.name) for row in listing.images]
    _check_rows(cases, listing.images)
    return LabelledSet(listing.name, root, tuple(_with_folds(_with_groups(cases))))


def read_mask(path: Path) -> np.ndarray:
    content = np.fromfile(path, np.uint8)
    flags = cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH
    mask = cv2.imdecode(content, flags) if content.size else None
    if mask is None:
        raise WorkstationError(f"{path}: this mask is not an image")
    return mask > 0


def _read_manifests(root: Path) -> Listing:
    images = read_table(root / "images.csv", ("file", "group", "label"))
    needed = ["file", "group"] + ["fold"] * any(row.cells.get("fold") for row in images)
    for row in images:
        if empty := [column for column in needed if not row.cells[column]]:
            raise row.error(f"{empty[0]} is empty")
    boxes = root / "lesions.csv"
    lesions = read_table(boxes, ("file", *"xywh")) if boxes.is_file() else []
    return Listing(root.name, images, lesions)


def _path(root: Path, row: Row, column: str = "file") -> Path:
    return root / row.cells[column].replace("\\", "/")


def _label(row: Row) -> Label:
    try:
        return Label(row.cells["label"].lower())
    except ValueError:
        raise row.error(f"label is '{row.cells['label']}'; use {', '.join(Label)}") from None


def _lesions(root: Path, listing: Listing) -> dict[Path, list[Lesion]]:
    lesions: dict[Path, list[Lesion]] = {_path(root, row): [] for row in listing.images}
    for row in listing.lesions:
        if _path(root, row) not in lesions:
            raise row.error(f"'{row.cells['file']}' is not in images.csv")
        label = _label(row) if row.cells.get("label") else None
        mask = _path(root, row, "mask") if row.cells.get("mask") else None
        if mask and "x" not in row.cells:
            x, y, w, h = cv2.boundingRect(read_mask(mask).astype(np.uint8))
        else:
            x, y, w, h = map(row.number, "xywh")
        if min(w, h) <= 0:
            raise row.error("the lesion has no width or no height")
        lesions[_path(root, row)].append(Lesion(x, y, w, h, label, mask, row.cells))
    return lesions


def _case(root: Path, row: Row, lesions: Mapping[Path, list[Lesion]], source: str) -> Case:
    cells, path = dict(row.cells), _path(root, row)
    group = unicodedata.normalize("NFKC", cells["group"])  # or one patient could count as two
    if cells.get("pixel_mm"):
        cells["pixel_mm"] = str(row.number("pixel_mm"))
    fold, flag = (
        re.sub(r"(?<=\d)[.,]0+$", "", cells.get(column, "").lower())
        for column in ("fold", "duplicate")
    )
    if flag not in _FLAGS:
        raise row.error(f"duplicate is '{flag}'; use 0 or 1")
    boxes = tuple(lesions[path])
    return Case(path, group, _label(row), fold, _FLAGS[flag], boxes, cells, source)


def _check_rows(cases: Sequence[Case], rows: Sequence[Row]) -> None:
    listed, fold_of = set(), dict[str, str]()
    for case, row in zip(cases, rows, strict=True):
        if case.path in listed:
            raise row.error(f"'{row.cells['file']}' is listed twice")
        listed.add(case.path)
        if case.group and fold_of.setdefault(case.group, case.fold) != case.fold:
            raise row.error(
                f"patient '{case.group}' is in two folds, so the figures would be too high"
            )
        # Training must work where the test images have been put out of reach.
        files = [case.path, *(lesion.mask for lesion in case.lesions if lesion.mask)]
        if case.fold != TEST_FOLD and (missing := [f for f in files if not f.is_file()]):
            raise row.error(f"there is no file {missing[0]}")


def _with_groups(cases: Sequence[Case]) -> list[Case]:
    """Where patients are unknown, an image and its copies stand for one."""
    unknown = [case.path for case in cases if not case.group and case.fold != TEST_FOLD]
    first, original = dict[int, Path](), {}
    for path, number in zip(unknown, copy_sets(unknown) if unknown else [], strict=True):
        original[path] = first.setdefault(number, path)
    return [
        replace(
            case,
            group=case.group or str(original.get(case.path, case.path)),
            duplicate=case.duplicate or original.get(case.path, case.path) != case.path,
        )
        for case in cases
    ]


def _with_folds(cases: Sequence[Case]) -> list[Case]:
    """Deal the training cases into folds, unless they have two or more already."""
    training = [case for case in cases if case.fold != TEST_FOLD]
    if len({case.fold for case in training}) > 1:
        return list(cases)
    folds = iter(deal([case.group for case in training], [case.label for case in training]))
    return [c if c.fold == TEST_FOLD else replace(c, fold=str(next(folds))) for c in cases]
