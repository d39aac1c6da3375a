"""A model's card: the JSON file that says what a model folder holds and how far to trust it."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality

CARD = "card.json"
FORMAT = 1
_PLAIN_NAME = re.compile(r"\w[\w.+-]{0,99}")


@dataclass(frozen=True)
class Stage:
    kind: str  # a key of `stages.DETECTORS` or `stages.CLASSIFIERS`
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Card:
    name: str
    version: str
    modality: Modality
    recipe: str
    detector: Stage
    classifier: Stage | None = None
    summary: str = ""
    limits: str = ""  # what it does not look for; shown in the app and in reports
    threshold: float = 0.5  # a candidate with this score is marked
    malignant_threshold: float = 0.5  # an image with this score is labelled malignant
    score_gain: float = 1.0  # these two calibrate the logit of the image's score
    score_bias: float = 0.0
    calibration: str = ""  # how scores were calibrated, and the prevalence that they assume
    embedding: str = ""  # names the space of the candidates' embeddings
    adapters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # see `adapter`
    training: Mapping[str, Any] = field(default_factory=dict)  # seed and settings
    data: tuple[Mapping[str, Any], ...] = ()  # what it learned from: name, credit, licence, images
    figures: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # [value, low, high]
    files: Mapping[str, str] = field(default_factory=dict)  # SHA-256 by file name

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}"


def read_card(folder: Path) -> Card:
    try:
        fields = json.loads((folder / CARD).read_bytes())
        if (found := fields.pop("format")) != FORMAT:
            raise WorkstationError(f"{folder}: model format {found} needs a newer workstation")
        fields |= {
            "modality": Modality(fields["modality"]),
            "detector": Stage(**fields["detector"]),
            "classifier": Stage(**fields["classifier"]) if fields.get("classifier") else None,
            "data": tuple(fields.get("data", ())),
        }
        card = Card(**fields)
        if not (0 <= card.threshold <= 1 and 0 <= card.malignant_threshold <= 1):
            raise ValueError("a threshold is outside 0 to 1")
        for name in (card.name, *card.files.keys()):
            if not _PLAIN_NAME.fullmatch(name):
                raise ValueError(f"{name!r} is not a plain name inside the folder")
    except (FileNotFoundError, NotADirectoryError):
        raise WorkstationError(f"{folder} is not a model folder: it has no {CARD}") from None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise WorkstationError(f"{folder / CARD} is not a valid model card: {error}") from None
    return card


def write_card(folder: Path, card: Card) -> Card:
    """Write the card, with the hash of every graph and array in the folder."""
    weights = sorted(path for path in folder.iterdir() if path.suffix in (".onnx", ".npz"))
    card = replace(card, files={path.name: digest(path.read_bytes()) for path in weights})
    text = json.dumps({"format": FORMAT} | asdict(card), indent=1, ensure_ascii=False)
    partial = folder / f"{CARD}.partial"
    partial.write_text(text + "\n", encoding="utf-8")
    partial.replace(folder / CARD)
    return card


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
