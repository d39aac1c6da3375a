"""Mammograms without a mass, made by covering each mass with other tissue of the same breast.

A set in which every image has a mass teaches a detector to mark the likeliest place of any image,
normal ones too.
"""

from dataclasses import replace

import cv2
import numpy as np

from workstation.analysis.contrast import local_mean
from workstation.domain.analysis import Label
from workstation.training.defaults.samples import Sample


def without_masses(sample: Sample, rng: np.random.Generator) -> Sample:
    normal = replace(sample.case, label=Label.NORMAL, lesions=())
    covered = _cover(sample, list(sample.regions), rng)
    return Sample(normal, covered.tissue, ())


def with_decoy(sample: Sample, rng: np.random.Generator) -> Sample:
    """A patch like those on plain tissue, so that a patch does not give away a normal image."""
    if not sample.regions:
        return sample
    region = sample.regions[0]
    decoy = _moved(region, _free_offset(sample, region, rng))
    return _cover(sample, [decoy * (np.max(sample.regions, axis=0) == 0)], rng)


def _cover(sample: Sample, regions: list[np.ndarray], rng: np.random.Generator) -> Sample:
    mask, values = sample.tissue.mask, sample.tissue.grey.astype(np.float32)
    for region in regions:
        # A region fades out towards its box; the patch covers a quarter more, for spicules.
        patch = cv2.blur(np.minimum(region, 12).astype(np.float32) / 12, (7, 7)) * mask
        shading = local_mean(values, mask & (region == 0), max(10, np.sqrt(patch.sum()) / 4))
        detail = _moved(
            (values - shading) * (mask & (region == 0)), -_free_offset(sample, region, rng)
        )
        values += patch * (shading + detail - values)
    return replace(sample, tissue=replace(sample.tissue, pixels=values.clip(0, 255).astype("u1")))


def _free_offset(sample: Sample, region: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Of some random steps from the region, the one that lands most on tissue without a mass."""
    free = (sample.tissue.mask & (np.max(sample.regions, axis=0) == 0))[::4, ::4]
    *_, width, height = cv2.boundingRect(region)
    turns = rng.uniform(0, 2 * np.pi, 10)
    steps = np.column_stack([width * np.cos(turns), height * np.sin(turns)]) * rng.uniform(1, 1.5)
    room = [np.count_nonzero(_moved(region[::4, ::4], step / 4)[free]) for step in steps]
    return steps[np.argmax(room)].round()


def _moved(layer: np.ndarray, offset: np.ndarray) -> np.ndarray:
    shift = np.column_stack([np.eye(2), offset])
    return cv2.warpAffine(layer, shift, layer.shape[::-1], flags=cv2.INTER_NEAREST)
