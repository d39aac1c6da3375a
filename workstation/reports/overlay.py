"""A model's unreviewed result as a picture."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from workstation import NOTICE
from workstation.domain.analysis import Analysis, SegmentMap
from workstation.domain.image import ImageInfo
from workstation.imaging.files import render
from workstation.imaging.heat import heat_table
from workstation.reports import phrases
from workstation.reports.pictures import (
    KEY_PIXELS,
    Mark,
    as_rgb,
    figure,
    heat_on,
    paint,
    stored_grid,
)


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
