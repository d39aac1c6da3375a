"""Linear models on the frozen encoder's views, and what the encoder says is familiar."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from workstation.analysis import familiarity
from workstation.training.logistic import fit_logistic

_PROTOTYPES = 24


def principal_axes(views: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre, and axes that reduce a standardised view to a vector of about unit length."""
    centre, spread = views.mean(0), views.std(0) + 1e-3
    standard = (views - centre) / spread
    _, sizes, directions = randomized_svd(standard, min(most, len(views)), random_state=0)
    length = np.sqrt((sizes**2).sum() / len(views)) + 1e-6
    # Half precision is what is stored, so it is also what the heads are fitted on.
    return centre, (directions.T / spread[:, None] / length).astype(np.float16)


def probe(reduced: np.ndarray, truth: np.ndarray, strength: float) -> np.ndarray:
    """Weights, then the bias. `strength` is the size expected of a weight."""
    scale = np.append(np.full(reduced.shape[1], strength), 3.0)
    return fit_logistic(with_bias(reduced) * scale, truth) * scale


def with_bias(rows: np.ndarray) -> np.ndarray:
    return np.column_stack([rows, np.ones(len(rows))])


def write_familiarity(folder: Path, overviews: np.ndarray, bounds: Sequence[float]) -> None:
    directions = overviews / np.linalg.norm(overviews, axis=1, keepdims=True)
    count = min(_PROTOTYPES, len(np.unique(directions, axis=0)))
    centres = KMeans(count, n_init=1, random_state=0).fit(directions).cluster_centers_
    prototypes = centres / np.linalg.norm(centres, axis=1, keepdims=True)
    np.savez(folder / familiarity.FILE, prototypes=prototypes.astype("f4"), bounds=bounds)
