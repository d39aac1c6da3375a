"""Full-size generated mammograms, and the stock way of reading them."""

import functools
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_voi_lut, get_decoder

from tests.builders import write_dicom
from workstation.imaging.phantoms.mammogram import mammogram


@functools.cache
def _pixels(shape: tuple[int, int]) -> np.ndarray:
    return mammogram("L", "MLO", shape, mass=17).pixels


def write_copies(folder: Path, shape: tuple[int, int], syntax: uid.UID, count: int) -> list[Path]:
    """Copies of one image: encoding it takes longer than measuring it."""
    paths = [folder / f"{syntax.keyword}-{shape[0]}-{number}.dcm" for number in range(count)]
    spacing = [round(220 / shape[0], 4)] * 2
    tags = {"ViewPosition": "MLO", "PatientOrientation": ["A", "FR"], "ImagerPixelSpacing": spacing}
    data = write_dicom(paths[0], _pixels(shape), syntax, **tags).read_bytes()
    for path in paths[1:]:
        path.write_bytes(data)
    return paths


def has_stock_decoder(syntax: uid.UID, plugin: str) -> bool:
    """The `bench` extra brings pylibjpeg and GDCM."""
    return plugin in get_decoder(syntax).available_plugins


def read_the_stock_way(paths: list[Path], plugin: str) -> None:
    for path in paths:
        dataset = pydicom.dcmread(path)
        dataset.pixel_array_options(decoding_plugin=plugin)
        apply_voi_lut(dataset.pixel_array, dataset)
