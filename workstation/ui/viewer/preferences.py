"""The reader's choices, which last from one run to the next."""

from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any

from PySide6.QtCore import QObject, Signal

from workstation.domain.analysis import Criterion, Homogeneity
from workstation.domain.image import Modality
from workstation.imaging.heat import Palette
from workstation.ui.settings import Settings
from workstation.ui.viewer.hanging import Layout


class MapMode(StrEnum):
    HEAT = "heat"
    BINARISED = "binarised"
    NONE = "none"


@dataclass(frozen=True)
class Choices:
    mode: MapMode = MapMode.HEAT
    palette: Palette = Palette.SPECTRUM
    heat_opacity: float = 0.35
    stain_opacity: float = 0.18  # a micrograph is tinted all over, and its own colours matter
    binarised_opacity: float = 0.85
    borders: bool = False
    criterion: Criterion = Criterion.EVIDENCE
    tolerance: float = 1.0
    thresholds: dict[str, float] = field(default_factory=dict)  # by model, where not its own
    hold_marks: bool = False
    layout: Layout = Layout.OVERVIEW
    prior: bool = False
    linked: list[str] = field(default_factory=lambda: [Modality.MG.value])
    pixels_per_mm: dict[str, float] = field(default_factory=dict)  # by monitor, as calibrated

    @property
    def homogeneity(self) -> Homogeneity:
        return Homogeneity(self.criterion, self.tolerance)

    def opacity_name(self, modality: Modality | None) -> str:
        if self.mode is MapMode.BINARISED:
            return "binarised_opacity"
        return "stain_opacity" if modality is Modality.HISTOLOGY else "heat_opacity"

    def opacity(self, modality: Modality | None) -> float:
        return getattr(self, self.opacity_name(modality))


class Preferences(QObject):
    changed = Signal(object)  # the Choices before

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        defaults = Choices()
        names = (each.name for each in fields(Choices))
        self.now = Choices(**{name: self._load(name, getattr(defaults, name)) for name in names})

    def set(self, **changes: Any) -> None:
        before, self.now = self.now, replace(self.now, **changes)
        if self.now != before:
            for name, value in changes.items():
                self._settings.set(f"viewer/{name}", value)
            self.changed.emit(before)

    def _load(self, name: str, default: Any) -> Any:
        if isinstance(default, StrEnum):
            members = {member.value: member for member in type(default)}
            return members.get(self._settings.get(f"viewer/{name}", ""), default)
        return self._settings.get(f"viewer/{name}", default)
