"""Sets without a manifest, read into the rows that a manifest would have."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from workstation.domain.analysis import Label
from workstation.domain.errors import WorkstationError
from workstation.imaging.files import read_info
from workstation.training.tables import Row

_IMAGES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".dcm", ".dicom", ""}
_MASK = re.compile(r"(.+)_mask(?:_\d+)?", re.IGNORECASE)
_BUSI = re.compile(r"(?:normal|benign|malignant) \(\d+\)")
_BREAKHIS = re.compile(r"SOB_([BM])_([A-Z]+)-(\d+-\d+)[A-Za-z]*-(\d+)-\d+")
_MIAS = re.compile(r"mdb(\d{3})\s+([FGD])\s+([A-Z]{4})\s*([BM])?\s*(?:(\d+)\s+(\d+)\s+(\d+))?")
_MIAS_PIXEL_MM = "0.2"
_LETTERS = {"B": "benign", "M": "malignant"}


@dataclass
class Listing:
    name: str
    images: list[Row] = field(default_factory=list)
    lesions: list[Row] = field(default_factory=list)


def list_folder(root: Path) -> Listing:
    """mini-MIAS, BreakHis or BUSI as published, or folders named for their class."""
    visible = [
        path
        for path in sorted(root.rglob("*"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(root).parts)
    ]
    files = [path for path in visible if path.suffix.lower() in _IMAGES]
    notes = [path for path in visible if path.name.lower() == "info.txt"]
    if notes and (films := {p.stem: p for p in files if re.fullmatch(r"mdb\d{3}", p.stem)}):
        return _mias(notes[0], films)
    if slides := [(path, name) for path in files if (name := _BREAKHIS.fullmatch(path.stem))]:
        return Listing("breakhis", [_breakhis_row(*slide) for slide in slides])
    return _class_folders(root, files)


def _row(path: Path, **cells: object) -> Row:
    return Row(str(path), {"file": str(path)} | {name: str(cell) for name, cell in cells.items()})


def _breakhis_row(path: Path, name: re.Match[str]) -> Row:
    # Slides that differ only in their closing letters are one patient's.
    kind, subtype, patient, power = name.groups()
    return _row(path, group=patient, label=_LETTERS[kind], subtype=subtype, magnification=power)


def _mias(notes: Path, films: dict[str, Path]) -> Listing:
    listing, images = Listing("mias"), dict[Path, Row]()
    for entry in _MIAS.finditer(notes.read_text(encoding="latin-1")):
        number, tissue, kind, severity, *circle = entry.groups()
        if not (path := films.get(f"mdb{number}")):
            continue
        label = _LETTERS.get(severity, "normal")
        if path not in images or label == "malignant":
            patient = f"p{(int(number) + 1) // 2}"
            images[path] = _row(
                path, group=patient, label=label, view="MLO", pixel_mm=_MIAS_PIXEL_MM, tissue=tissue
            )
        if all(circle):
            x, up, radius = map(int, circle)  # the publisher's origin is at the bottom left
            top, side = read_info(path).shape[0] - up - radius, 2 * radius
            box = _row(path, x=x - radius, y=top, w=side, h=side, label=label, kind=kind)
            listing.lesions.append(box)
    listing.images += images.values()
    return listing


def _class_folders(root: Path, files: list[Path]) -> Listing:
    masks: dict[Path, list[Path]] = {}
    for path in files:
        if of := _MASK.fullmatch(path.stem):
            masks.setdefault(path.with_name(of[1]), []).append(path)
    images = [path for path in files if not _MASK.fullmatch(path.stem)]
    is_busi = masks and all(_BUSI.fullmatch(path.stem) for path in images)
    listing = Listing("busi" if is_busi else root.name)
    for path in images:
        folders = path.relative_to(root).parts[:-1]
        names = [folder.lower() for folder in folders]
        classes = [depth for depth, name in enumerate(names) if name in set(Label)]
        if not classes:
            if folders and path.suffix:
                raise WorkstationError(
                    f"{path}: no folder above it is named normal, benign or malignant, "
                    f"and {root} has no images.csv"
                )
            continue
        label, below = names[classes[-1]], folders[classes[-1] + 1 :]
        patient = _patient_id(path) or (below[0] if below else "")
        listing.images.append(
            _row(path, group=patient, label=label, fold="test" if "test" in names else "")
        )
        if label != "normal":  # BUSI gives normal images an empty mask
            own = masks.get(path.with_suffix(""), [])
            listing.lesions += [_row(path, label=label, mask=mask) for mask in own]
    return listing


def _patient_id(path: Path) -> str:
    try:
        return read_info(path).patient.patient_id
    except WorkstationError as error:
        raise WorkstationError(f"{path}: {error}") from error
