"""From features to class probabilities: everything in RMD and the hybrid method that learns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from workstation.training.published.words import VisualWords

_HOG_COMPONENTS = 300


def fit_encoders(features: Mapping[str, np.ndarray], seed: int) -> dict[str, TransformerMixin]:
    """SIFT becomes words and HOG principal components; the other features stay as they are."""
    encoders = {}
    for name, samples in features.items():
        components = min(_HOG_COMPONENTS, len(samples) - 1, samples.shape[1])
        special = {"sift": VisualWords(seed=seed), "hog": PCA(components, random_state=seed)}
        encoders[name] = special.get(name, FunctionTransformer()).fit(_widened(name, samples))
    return encoders


def encode(
    encoders: Mapping[str, TransformerMixin], features: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    return {
        name: coder.transform(_widened(name, features[name])) for name, coder in encoders.items()
    }


def _widened(name: str, samples: np.ndarray) -> np.ndarray:
    return samples if name == "sift" else samples.astype(np.float64)


def standardised(*steps: TransformerMixin) -> Pipeline:
    return make_pipeline(StandardScaler(), *steps, *([StandardScaler()] if steps else []))


@dataclass(frozen=True)
class Learner:
    encoders: Mapping[str, TransformerMixin]
    reducer: Pipeline  # affine, on the encoded features side by side
    classifier: BaseEstimator
    classes: Sequence[str]

    def probabilities(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        encoded = np.hstack([*encode(self.encoders, features).values()])
        return self.classifier.predict_proba(self.reducer.transform(encoded).astype(np.float32))
