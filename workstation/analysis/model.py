"""A model folder, checked against its card and loaded when first used."""

import io
import pkgutil
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from workstation.analysis.card import Card, Stage, digest, read_card
from workstation.analysis.runtime import Graph
from workstation.analysis.stages import CLASSIFIERS, DETECTORS, Classifier, Detector
from workstation.domain.errors import WorkstationError


class Model:
    """Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card: Card = read_card(folder)
        self._stages: tuple[Detector, Classifier | None] | None = None
        self._lock = threading.Lock()

    def stages(self) -> tuple[Detector, Classifier | None]:
        with self._lock:
            if self._stages is None:
                card = self.card
                self._stages = (
                    self._build(card.detector, DETECTORS),
                    self._build(card.classifier, CLASSIFIERS) if card.classifier else None,
                )
            return self._stages

    def graph(self, name: str, abreast: bool = False) -> Graph:
        return Graph(self.read(name), abreast)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """Half precision is only for storing: each product would widen it again."""
        stored = np.load(io.BytesIO(self.read(name)), allow_pickle=False)
        return {
            key: array.astype(np.float32) if array.dtype == np.float16 else array
            for key, array in stored.items()
        }

    def read(self, name: str) -> bytes:
        """The bytes of a file that the card lists, if they are the ones that it was made with."""
        path = self.folder / name
        if name not in self.card.files or not path.is_file():
            raise WorkstationError(f"Model {self.card.title} lacks its file {name}")
        if path.resolve().parent != self.folder.resolve():
            raise WorkstationError(f"Model {self.card.title}: {name} leads outside its folder")
        content = path.read_bytes()
        if digest(content) != self.card.files[name]:
            raise WorkstationError(f"Model {self.card.title}: {name} does not match its hash")
        return content

    def _build(self, stage: Stage, kinds: Mapping[str, str]) -> Any:
        if stage.kind not in kinds:
            raise WorkstationError(f"Model {self.card.title} needs an unknown stage: {stage.kind}")
        try:
            return pkgutil.resolve_name(kinds[stage.kind])(self, stage.settings)
        except WorkstationError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise WorkstationError(f"Model {self.card.title} cannot be loaded: {error}") from error
