"""The colours of the heat map, shared by the screen and by reports."""

from enum import StrEnum

import numpy as np

from workstation.domain.analysis import SegmentMap

FAINTEST = 0.07  # the share of the opacity that a score of 0 gets, so that cold tissue stays grey


class Palette(StrEnum):
    SPECTRUM = "spectrum"
    COLOUR_BLIND = "colour-blind"


_STOPS = {
    Palette.SPECTRUM: [(35, 80, 235), (0, 190, 225), (95, 210, 90), (255, 200, 0), (255, 35, 25)],
    # Blue to yellow, and lighter at every step, so it needs no red-green vision.
    Palette.COLOUR_BLIND: [(15, 45, 170), (50, 105, 215), (175, 150, 130), (255, 235, 30)],
}


def colours(palette: Palette = Palette.SPECTRUM) -> np.ndarray:
    """RGB for each of 256 scores from 0 to 1."""
    stops = np.array(_STOPS[palette])
    scores, at = np.linspace(0, 1, 256), np.linspace(0, 1, len(stops))
    channels = [np.interp(scores, at, channel) for channel in stops.T]
    return np.stack(channels, axis=1).round().astype(np.uint8)


def heat_table(
    palette: Palette = Palette.SPECTRUM, opacity: float = 0.35, threshold: float = 0.5
) -> np.ndarray:
    """RGBA for each of 256 scores. Colour is faint at 0 and reaches `opacity` at the threshold."""
    nearness = np.minimum(np.linspace(0, 1, 256) / max(threshold, 1e-6), 1)
    alpha = 255 * opacity * (FAINTEST + (1 - FAINTEST) * nearness)
    table = np.column_stack([colours(palette), alpha.round()]).astype(np.uint8)
    table[0] = 0  # outside the tissue
    return table


def score_rows(segments: SegmentMap) -> np.ndarray:
    """Each label's row in a table: its score from 1 to 255, or 0 outside the tissue."""
    rows = np.clip(np.round(segments.scores * 255), 1, 255).astype(np.uint8)
    rows[0] = 0
    return rows


def borders(labels: np.ndarray) -> np.ndarray:
    """The cells whose left or upper neighbour is in another segment."""
    edges = np.zeros(labels.shape, bool)
    edges[1:] = labels[1:] != labels[:-1]
    edges[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    return edges
