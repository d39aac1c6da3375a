"""mRMR, MvERGS and DCA as scikit-learn transformers."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

_LEAST_REDUNDANCY = 1e-3
_RANGE_WIDTH = 1.732  # by Chebyshev's inequality, this many deviations hold two thirds of a class
_TINY = 1e-12


class _Supervised(BaseEstimator):
    def _classes(
        self, X: ArrayLike, y: ArrayLike, **limits: int
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """The checked samples, and the rows of each class."""
        samples, labels = validate_data(self, X, y, dtype=np.float64, **limits)
        classes = [samples[labels == label] for label in np.unique(labels)]
        if len(classes) < 2:
            raise ValueError("The samples hold one class; two or more are needed")
        return samples, classes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class _Selector(SelectorMixin, _Supervised):
    selected_: np.ndarray  # columns, the best first

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)


def _between_classes(samples: np.ndarray, classes: Sequence[np.ndarray]) -> np.ndarray:
    """A row for each class; its transpose times itself is the between-class scatter."""
    mean = samples.mean(0)
    return np.array([np.sqrt(len(rows)) * (rows.mean(0) - mean) for rows in classes])


class MRMR(_Selector):
    """Minimum redundancy, maximum relevance.

    Each step takes the feature whose F statistic is largest over its mean absolute correlation
    with those already taken. Constant features are never taken.
    """

    def __init__(self, k: int = 200) -> None:
        self.k = k

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        samples, classes = self._classes(X, y)
        between = np.square(_between_classes(samples, classes)).sum(0)
        within = sum(len(rows) * rows.var(0) for rows in classes)
        # The F statistic but for its degrees of freedom, which are the same for every feature.
        relevance = between / (within + _TINY * between + np.finfo(float).tiny)
        unit = (samples - samples.mean(0)).T / np.sqrt(between + within + _TINY**2)[:, None]
        free = np.ptp(samples, axis=0) > 0
        redundancy, score, picks = np.zeros(len(unit)), relevance, []
        for _ in range(min(self.k, free.sum())):
            picks.append(best := np.where(free, score, -1).argmax())
            free[best] = False
            redundancy += np.abs(unit @ unit[best]).clip(_LEAST_REDUNDANCY)
            score = relevance / redundancy
        self.selected_ = np.array(picks, int)
        return self


# A view has the samples and the lower and upper ends of each class's effective ranges. It gives
# each feature's confusion of classes: zero or more, and lower is better.
View = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _overlaps(lows: np.ndarray, highs: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    pairs = combinations(range(len(lows)), 2)
    return [(np.maximum(lows[a], lows[b]), np.minimum(highs[a], highs[b])) for a, b in pairs]


def overlap_of_ranges(samples: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    shared = sum((high - low).clip(0) for low, high in _overlaps(lows, highs))
    return shared / (highs.max(0) - lows.min(0))


def samples_in_overlap(samples: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    inside = [(low <= samples) & (samples <= high) for low, high in _overlaps(lows, highs)]
    return np.any(inside, axis=0).mean(0)


class MvERGS(_Selector):
    """Multi-view effective range selection: keeps the features whose classes overlap least."""

    def __init__(
        self, k: int = 100, views: Sequence[View] = (overlap_of_ranges, samples_in_overlap)
    ) -> None:
        self.k = k
        self.views = views

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        samples, classes = self._classes(X, y)
        varied = np.flatnonzero(np.ptp(samples, axis=0))
        means = np.array([rows.mean(0) for rows in classes])[:, varied]
        reach = np.array(
            [(1 - len(rows) / len(samples)) * _RANGE_WIDTH * rows.std(0) for rows in classes]
        )[:, varied]
        views = np.array([v(samples[:, varied], means - reach, means + reach) for v in self.views])
        self.weights_ = np.full(samples.shape[1], -1.0)  # constant features come last
        self.weights_[varied] = 1 - (views / views.max(1, keepdims=True, initial=_TINY)).mean(0)
        self.selected_ = np.argsort(-self.weights_, kind="stable")[: self.k]
        return self


class DCA(TransformerMixin, _Supervised):
    """Discriminant correlation analysis of two feature sets that lie side by side.

    The first `split` columns are one set (by default, half of them). Each set yields at most
    one dimension fewer than there are classes; `fusion` is "concatenate" or "sum".
    """

    def __init__(self, split: int | None = None, fusion: str = "concatenate") -> None:
        self.split = split
        self.fusion = fusion

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        samples, classes = self._classes(X, y, ensure_min_features=2)
        split = samples.shape[1] // 2 if self.split is None else self.split
        if not 0 < split < samples.shape[1] or self.fusion not in ("concatenate", "sum"):
            raise ValueError("split must leave two sets, and fusion be 'concatenate' or 'sum'")
        self.mean_ = samples.mean(0)
        sets = np.hsplit(samples - self.mean_, [split])
        first, second = map(_whitener, np.hsplit(_between_classes(samples, classes), [split]))
        rank = min(first.shape[1], second.shape[1], len(classes) - 1)
        first, second = first[:, :rank], second[:, :rank]
        left, strength, right = np.linalg.svd((sets[0] @ first).T @ (sets[1] @ second))
        scale = np.sqrt(strength.clip(_TINY))
        first, second = first @ left / scale, second @ right.T / scale
        self.components_ = (
            np.vstack([first, second])
            if self.fusion == "sum"
            else np.block([[first, np.zeros_like(first)], [np.zeros_like(second), second]])
        )
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return (validate_data(self, X, reset=False) - self.mean_) @ self.components_


def _whitener(between: np.ndarray) -> np.ndarray:
    """The projection under which the between-class scatter is the identity."""
    _, strength, axes = np.linalg.svd(between, full_matrices=False)
    kept = strength > 1e-8 * strength[0]
    return axes[kept].T / strength[kept]
