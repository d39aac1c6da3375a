"""Images that are copies of each other, though saved again, resized or annotated."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy import sparse

from workstation.domain.errors import WorkstationError
from workstation.imaging.files import load_picture
from workstation.training.cache import remembered, stamp

_SIDE = 48
_ALIKE = 0.8  # different images of the public sets reach 0.62
_BLOCK = 1024


def _signature(path: Path) -> np.ndarray:
    """Fine detail, limited in strength so that a shared frame or skin line counts for little."""
    try:
        pixels = load_picture(path).pixels
    except WorkstationError:  # whatever goes on to use the image says why it cannot be read
        return np.zeros(_SIDE**2, np.float32)
    grey = np.atleast_3d(pixels).mean(2, dtype=np.float32)
    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 1)).ravel()
    limit = np.median(np.abs(detail[np.abs(detail) > 0.1])) if np.ptp(detail) > 0.2 else 0
    detail = detail.clip(-limit, limit)
    return detail / (np.linalg.norm(detail) + 1e-6)


def copy_sets(paths: Sequence[Path], jobs: int = 1) -> np.ndarray:
    """A number for each image, which its copies share."""
    signatures = np.array(
        remembered("duplicates", paths, stamp, lambda batch: [*map(_signature, batch)], jobs)
    )
    blocks = np.split(signatures, range(_BLOCK, len(paths), _BLOCK))
    alike = sparse.vstack([sparse.csr_array(block @ signatures.T > _ALIKE) for block in blocks])
    return sparse.csgraph.connected_components(alike, directed=False)[1]
