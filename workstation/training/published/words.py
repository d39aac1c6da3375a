"""A vocabulary of SIFT words."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import MiniBatchKMeans

from workstation.features.descriptors import SIFT_LENGTH

_DESCRIPTORS_A_WORD = 40


class VisualWords(TransformerMixin, BaseEstimator):
    """Turns each row of SIFT descriptors into the share that lies nearest each word."""

    def __init__(self, words: int = 500, seed: int = 0) -> None:
        self.words = words
        self.seed = seed

    def fit(self, X: np.ndarray, y: None = None) -> Self:
        self.n_features_in_ = X.shape[1]
        descriptors = np.random.default_rng(self.seed).permutation(X.reshape(-1, SIFT_LENGTH))
        sample = descriptors[: self.words * _DESCRIPTORS_A_WORD].astype(np.float32)
        words = min(self.words, len(sample) // 4)
        clusters = MiniBatchKMeans(words, init="random", n_init=1, random_state=self.seed)
        # Whole numbers keep distances exact in 32 bits, so every runtime picks the same word.
        self.vocabulary_ = clusters.fit(sample).cluster_centers_.round()
        self.offsets_ = -np.square(self.vocabulary_).sum(1) / 2
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        rows = X.reshape(len(X), -1, SIFT_LENGTH)
        nearest = [(row @ self.vocabulary_.T + self.offsets_).argmax(1) for row in rows]
        counts = [np.bincount(words, minlength=len(self.vocabulary_)) for words in nearest]
        return np.array(counts) / rows.shape[1]
