"""The cascade from end to end, and what each segment holds."""

import numpy as np

from workstation.cascade.combining import combine
from workstation.cascade.criteria import measure
from workstation.cascade.windows import form_windows
from workstation.domain.analysis import Homogeneity


def label_segments(
    grey: np.ndarray, tissue: np.ndarray, evidence: np.ndarray, homogeneity: Homogeneity
) -> np.ndarray:
    """Each pixel's segment, numbered from 1; 0 outside the tissue. The images are uint8."""
    measures = measure(grey, tissue, evidence, homogeneity)
    windows = form_windows(measures, tissue)
    return combine(windows, measures).take(windows.index)


def segment_means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    flat = labels.ravel().astype(np.intp)
    return np.bincount(flat, values.ravel()) / np.maximum(np.bincount(flat), 1)
