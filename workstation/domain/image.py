"""What a file says about its image, and the pixels that a model is given."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import numpy as np

from workstation.domain.geometry import Grid, Orientation, Point, Shape, Spacing


class Modality(StrEnum):
    MG = "mg"
    US = "us"
    HISTOLOGY = "histology"

    @property
    def display_name(self) -> str:
        return {"mg": "Mammography", "us": "Ultrasound", "histology": "Histology"}[self.value]


class Side(StrEnum):
    RIGHT = "R"
    LEFT = "L"


@dataclass(frozen=True)
class Patient:
    """An identity as a file or the reader gives it. Empty means not given."""

    patient_id: str = ""
    name: str = ""
    birth_date: date | None = None
    sex: str = ""
    issuer: str = ""

    @property
    def display_name(self) -> str:
        family, *rest = self.name.split("=")[0].split("^")
        return ", ".join(filter(None, [family, " ".join(filter(None, rest))]))


@dataclass(frozen=True)
class ScanRegion:
    """A rectangle of an ultrasound frame that has a scale of its own."""

    left: int
    top: int
    right: int
    bottom: int
    spacing: Spacing


@dataclass(frozen=True)
class ImageInfo:
    """The facts of one image. None and empty mean unknown; a guess is never put here."""

    shape: Shape
    frames: int = 1
    is_dicom: bool = False
    patient: Patient = Patient()
    study_uid: str = ""
    series_uid: str = ""
    sop_uid: str = ""
    study_date: date | None = None
    study_description: str = ""
    accession: str = ""
    modality: Modality | None = None
    side: Side | None = None
    view: str = ""  # "CC", "MLO", "ML", "XCCL", ...
    spacing: Spacing | None = None
    regions: tuple[ScanRegion, ...] = ()
    hanging: Orientation = Orientation()  # stored pixels to the conventional display
    directions: str = ""  # Patient Orientation of the stored pixels, as in "P\FL"
    for_processing: bool = False
    lossy: bool = False
    technique: str = ""
    unsupported: str = ""  # why no model may read it, if the header tells

    def spacing_at(self, *points: Point) -> Spacing | None:
        """The scale that holds at all of these points; None where only pixels are known."""
        for region in self.regions:
            if all(
                region.left <= x <= region.right and region.top <= y <= region.bottom
                for x, y in points
            ):
                return region.spacing
        return None if self.regions else self.spacing


@dataclass(frozen=True, eq=False)
class Picture:
    """One frame as a model sees it.

    Eight bits, grey (rows, columns) or RGB, in the stored layout, under the default window, never
    a negative by the header's account, padding black. It may be smaller than the stored image.
    """

    pixels: np.ndarray
    info: ImageInfo

    @property
    def grid(self) -> Grid:
        return Grid.over(self.info.shape, (self.pixels.shape[0], self.pixels.shape[1]))
