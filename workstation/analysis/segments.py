"""Scored segments of an evidence map, and outlines edited a segment at a time."""

import cv2
import numpy as np

from workstation.cascade.segments import label_segments, segment_means
from workstation.domain.analysis import EvidenceMap, Homogeneity, SegmentMap
from workstation.domain.geometry import Outline, Point
from workstation.imaging.regions import fill, trace

_DEFAULT = Homogeneity()


def segment(evidence: EvidenceMap, homogeneity: Homogeneity = _DEFAULT) -> SegmentMap:
    """Takes some milliseconds: call it off the UI thread."""
    grey, tissue, values = (
        np.ascontiguousarray(evidence.upright.apply(layer))
        for layer in (evidence.grey, evidence.tissue, evidence.evidence)
    )
    labels = label_segments(grey, tissue, values, homogeneity)
    scores = (segment_means(labels, values) / 255).astype(np.float32)
    scores[0] = 0
    stored = np.ascontiguousarray(evidence.upright.inverse().apply(labels))
    return SegmentMap(evidence.grid, stored, scores)


def toggle_segment(outline: Outline | None, segments: SegmentMap, point: Point) -> Outline | None:
    """Take the segment at `point` out if the point is inside the outline, else add it.

    None when nothing is left. A point off the tissue changes nothing.
    """
    column, row = np.round(segments.grid.to_cells(point)).astype(int)
    rows, columns = segments.labels.shape
    if not (0 <= row < rows and 0 <= column < columns and segments.labels[row, column]):
        return outline
    picked = segments.labels == segments.labels[row, column]
    region = fill(outline, segments.grid) if outline else np.zeros_like(picked)
    if not region[row, column]:
        return trace(region | picked, segments.grid)
    rest = region & ~picked
    # A smoothed outline strays a pixel from its segments; such slivers go with the segment.
    square = np.ones((3, 3), np.uint8)
    solid = cv2.morphologyEx(rest.view(np.uint8), cv2.MORPH_OPEN, square).view(bool)
    beside = cv2.dilate(picked.view(np.uint8), square, iterations=2).view(bool)
    return trace(rest & (solid | ~beside), segments.grid)
