"""A model's unreviewed result as a picture."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from workstation import NOTICE
from workstation.domain.analysis import Analysis, SegmentMap
from workstation.domain.geometry import Grid
from workstation.domain.image import ImageInfo
from workstation.imaging.files import render
from workstation.imaging.heat import heat_table, score_rows
from workstation.reports import phrases
from workstation.reports.pictures import KEY_PIXELS, Mark, as_rgb, figure, paint, stored_grid


def heat_on(segments: SegmentMap, grid: Grid) -> np.ndarray:
    """Each cell's score from 1 to 255, or 0 outside the tissue."""
    padded = np.pad(score_rows(segments)[segments.labels], 1)
    for axis in (1, 0):  # columns first, while there are few rows
        along = np.arange(grid.shape[axis])
        cells = segments.grid.to_cells(grid.to_stored(np.column_stack([along, along])))
        padded = padded.take(np.floor(cells[:, 1 - axis] + 1.5).astype(int), axis, mode="clip")
    return padded


def write_overlay(
    path: Path, info: ImageInfo, analysis: Analysis, segments: SegmentMap | None, out: Path
) -> None:
    pixels = as_rgb(render(path, info, longest=KEY_PIXELS))
    if segments is not None and not analysis.unfamiliar:
        scores = info.hanging.apply(heat_on(segments, stored_grid(pixels, info)))
        heat = heat_table(threshold=analysis.threshold).take(scores, axis=0)
        share = heat[..., 3] / np.float32(255)
        pixels = cv2.blendLinear(pixels, heat[..., :3].copy(), 1 - share, share)
    marks = [
        Mark("?" if analysis.unfamiliar else f"{candidate.score:.2f}", candidate.outline)
        for candidate in analysis.candidates
        if candidate.marked
    ]
    result = analysis.error or analysis.unfamiliar or phrases.counted(len(marks), "mark")
    [label] = phrases.image_labels([info])
    caption = [f"{label} · {analysis.model} · {result} · not reviewed", NOTICE]
    Image.fromarray(paint(figure(pixels, info, marks), caption)).save(out, "PNG", compress_level=1)
