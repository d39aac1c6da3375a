"""Whether an image is like those that a model learned from."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from workstation.analysis.catalogue import shipped
from workstation.analysis.model import Model
from workstation.domain.errors import UnsupportedError
from workstation.domain.image import Modality

FILE = "familiarity.npz"
_CLEARLY_MORE = 0.02


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Likeness is the cosine between an image's overview and the nearest prototype."""

    modality: Modality
    prototypes: np.ndarray
    rivals: tuple[np.ndarray, ...]  # the prototypes of the other modalities
    doubtful: float  # below this likeness the image is flagged
    foreign: float  # below this it is refused

    @classmethod
    def of(cls, model: Model) -> "Familiarity":
        own, rivals = model.arrays(FILE), []
        for other in set(Modality) - {model.card.modality}:
            with suppress(UnsupportedError):  # the shipped models are trained one at a time
                rivals.append(shipped(other).arrays(FILE)["prototypes"])
        return cls(model.card.modality, own["prototypes"], tuple(rivals), *own["bounds"].tolist())

    def likeness(self, overview: np.ndarray) -> float:
        return _nearest(self.prototypes, overview)

    def check(self, overview: np.ndarray) -> str:
        """The flag for an unfamiliar image, or nothing. A foreign one is refused."""
        likeness = self.likeness(overview)
        rival = max((_nearest(each, overview) for each in self.rivals), default=0)
        if likeness < self.foreign or rival > likeness + _CLEARLY_MORE:
            name = self.modality.display_name.lower()
            raise UnsupportedError(f"This does not look like breast {name}")
        if likeness < self.doubtful:
            return "This image is unlike those that the model learned from; its scores may mislead"
        return ""


def _nearest(prototypes: np.ndarray, overview: np.ndarray) -> float:
    return float((prototypes @ overview).max() / np.linalg.norm(overview))
