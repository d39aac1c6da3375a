"""Whether an image is like those that a model learned from."""

from dataclasses import dataclass

import numpy as np

from workstation.analysis.model import Model
from workstation.domain.errors import UnsupportedError
from workstation.domain.image import Modality

FILE = "familiarity.npz"


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Likeness is the cosine between an image's overview and the nearest prototype."""

    modality: Modality
    prototypes: np.ndarray
    doubtful: float  # below this the image is flagged
    foreign: float  # below this it is refused

    @classmethod
    def of(cls, model: Model) -> "Familiarity":
        arrays = model.arrays(FILE)
        return cls(model.card.modality, arrays["prototypes"], *arrays["bounds"].tolist())

    def likeness(self, overview: np.ndarray) -> float:
        return float((self.prototypes @ overview).max() / np.linalg.norm(overview))

    def check(self, overview: np.ndarray) -> str:
        """The flag for an unfamiliar image, or nothing."""
        likeness = self.likeness(overview)
        if likeness < self.foreign:
            raise UnsupportedError(
                f"This does not look like breast {self.modality.display_name.lower()}"
            )
        if likeness < self.doubtful:
            return "This image is unlike those that the model learned from; its scores may mislead"
        return ""
