"""Ridge logistic regression that is pulled towards the base model, not towards zero.

With few examples or no signal it changes next to nothing.
"""

import numpy as np

from workstation.analysis.adapter import Adapter
from workstation.training.learning.examples import base_logits, logits_under
from workstation.training.logistic import fit_logistic, log_loss

_FOLDS = 5
# The expected size of the embedding's share in the logit, from hardly any to decisive.
_STRENGTHS = (0.1, 0.5, 1, 2, 4, 8)
_GAIN_SPREAD, _BIAS_SPREAD = 0.5, 2.0
_LEAST_GAIN = 0.2  # the base model's order always counts for something


def fit(name: str, embeddings: np.ndarray, truth: np.ndarray, strength: float) -> Adapter:
    logits = base_logits(name, embeddings)
    centre, spread = embeddings.mean(0, float), embeddings.std(0, float)
    # A dimension that barely varies here must not get a weight that explodes on a new image.
    scale = strength / np.sqrt(len(spread)) / (spread + 0.1 * spread.mean() + 1e-12)
    scale[spread == 0] = 0
    columns = [_GAIN_SPREAD * logits, np.full(len(logits), _BIAS_SPREAD)]
    design = np.column_stack([*columns, (embeddings - centre) * scale])
    bounds = [((_LEAST_GAIN - 1) / _GAIN_SPREAD, None)] + [(None, None)] * (design.shape[1] - 1)
    theta = fit_logistic(design, truth, logits, bounds)
    weights = theta[2:] * scale
    bias = _BIAS_SPREAD * theta[1] - weights @ centre
    return Adapter(float(1 + _GAIN_SPREAD * theta[0]), weights.tolist(), float(bias))


def fit_by_patient(
    name: str, embeddings: np.ndarray, truth: np.ndarray, patients: np.ndarray
) -> tuple[Adapter, np.ndarray]:
    """An adapter at the strength that cross-validation prefers.

    Also gives every row's logit under an adapter that did not see its patient.
    """
    folds = np.unique(patients, return_inverse=True)[1] % _FOLDS
    unseen = {strength: np.empty(len(truth)) for strength in _STRENGTHS}
    for strength, corrected in unseen.items():
        for check in (folds == fold for fold in range(_FOLDS)):
            adapter = fit(name, embeddings[~check], truth[~check], strength)
            corrected[check] = logits_under(adapter, name, embeddings[check])
    best = min(unseen, key=lambda strength: log_loss(unseen[strength], truth))
    return fit(name, embeddings, truth, best), unseen[best]
