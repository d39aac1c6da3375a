"""What of a model's output is on show, and the words for each state of an image."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from workstation.domain.analysis import EvidenceMap, Homogeneity, Label, SegmentMap, Status
from workstation.domain.finding import Finding, Verdict
from workstation.domain.study import Study, StudyImage
from workstation.ui import theme
from workstation.ui.tasks import Tasks
from workstation.ui.viewer.preferences import Preferences

ANALYSED_FRAME = 0  # results and findings belong to this frame of a multi-frame image


@dataclass(frozen=True)
class State:
    """Each state has a symbol and words of its own, so none depends on colour."""

    text: str
    colour: str
    reason: str = ""
    progress: float | None = None


@dataclass(frozen=True)
class _Segmented:
    evidence: EvidenceMap
    homogeneity: Homogeneity
    segments: SegmentMap | None  # the last map made from this evidence
    error: str = ""


class Cad(QObject):
    changed = Signal()

    def __init__(self, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self._preferences = preferences
        self._tasks = Tasks(self)
        self._segmented: dict[int, _Segmented] = {}
        self._revealed: set[int] = set()
        self.study: Study | None = None
        self.hidden = False
        self.selected: int | None = None
        self.labels: dict[int, str] = {}
        self.progress: dict[int, float] = {}

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    @property
    def held(self) -> bool:
        """Whether the model's marks wait for the reader's own first look."""
        if self.study is None or not self._preferences.now.hold_marks:
            return False
        findings = (finding for image in self.study.images for finding in image.findings)
        seen = any(finding.decision and not finding.drawn for finding in findings)
        return not seen and self.study.id not in self._revealed

    def reveal(self) -> None:
        if self.study:
            self._revealed.add(self.study.id)

    def threshold(self, image: StudyImage) -> float:
        if image.analysis is None:
            return 0.5
        return self._preferences.now.thresholds.get(image.analysis.model, image.analysis.threshold)

    def model(self, image: StudyImage) -> str:
        """The model whose result the image has; empty if it has none."""
        analysis = image.analysis
        return analysis.model if analysis and analysis.status is Status.OK else ""

    def set_threshold(self, image: StudyImage, threshold: float | None) -> None:
        """For all that this image's model has analysed. None goes back to the model's own."""
        if model := self.model(image):
            thresholds = {**self._preferences.now.thresholds, model: threshold}
            moved = {name: value for name, value in thresholds.items() if value is not None}
            self._preferences.set(thresholds=moved)

    def shows(self, image: StudyImage, finding: Finding) -> bool:
        if finding.drawn or finding.verdict is not Verdict.UNDECIDED:
            return True
        if self.held:
            return False
        if finding.edited:
            return True
        if self.model(image) not in self._preferences.now.thresholds:
            return finding.marked
        return max(finding.score or 0, finding.agreed_score or 0) >= self.threshold(image)

    def findings(self, image: StudyImage, frame: int) -> list[Finding]:
        """Those to draw on this frame."""
        if self.hidden or frame != ANALYSED_FRAME:
            return []
        return [finding for finding in image.findings if self.shows(image, finding)]

    def segments(self, image: StudyImage, frame: int) -> SegmentMap | None:
        """The map to draw on this frame."""
        if self.hidden or frame != ANALYSED_FRAME or self.held:
            return None
        entry = self._segmented.get(image.id)
        return entry.segments if entry else None

    def state(self, image: StudyImage, frame: int) -> State:
        analysis = image.analysis
        if frame != ANALYSED_FRAME and not image.info.unsupported:
            return State("⊘ Frame not analysed", theme.MUTED, "Models read the first frame only.")
        if (progress := self.progress.get(image.id)) is not None:
            text = f"◔ Analysing {progress:.0%}" if progress else "◔ Waiting for analysis"
            return State(text, theme.ACCENT, progress=progress)
        if image.info.unsupported or (analysis and analysis.status is Status.UNSUPPORTED):
            reason = image.info.unsupported or (analysis.error if analysis else "")
            return State("⊘ No model for this image", theme.MUTED, reason)
        if analysis is None:
            return State("○ Not analysed", theme.WARNING)
        if analysis.status is Status.FAILED:
            return State("✖ Analysis failed", theme.DANGER, analysis.error)
        if self.held:
            return State("◑ CAD held back", theme.ACCENT, "Press C after your own look.")
        if analysis.unfamiliar:
            return State("⚠ Unfamiliar image", theme.WARNING, analysis.unfamiliar)
        if self.hidden:
            return State("◌ CAD hidden", theme.ACCENT, "Press C to show it.")
        return self._count(image)

    def segment(self, images: list[StudyImage]) -> None:
        """Have maps made for these images, in this order, and forget all others."""
        homogeneity = self._preferences.now.homogeneity
        before, self._segmented = self._segmented, {}
        for image in images:
            evidence = image.analysis.evidence if image.analysis else None
            if evidence is None or image.id in self._segmented:
                continue
            entry = before.pop(image.id, None)
            if entry and not _same(entry.evidence, evidence):
                entry = None
            if entry is None or entry.homogeneity != homogeneity:
                entry = _Segmented(evidence, homogeneity, entry.segments if entry else None)
                self._tasks.run(
                    partial(_segment, evidence, homogeneity),
                    partial(self._made, image.id),
                    key=image.id,
                    failed=partial(self._made, image.id, None),
                )
            self._segmented[image.id] = entry
        for image_id in before:
            self._tasks.cancel(image_id)

    def close(self) -> None:
        self._tasks.close()

    def _made(self, image_id: int, segments: SegmentMap | None, error: str = "") -> None:
        entry = self._segmented[image_id]
        self._segmented[image_id] = _Segmented(entry.evidence, entry.homogeneity, segments, error)
        self.changed.emit()

    def _count(self, image: StudyImage) -> State:
        count = sum(self.shows(image, finding) for finding in image.findings)
        entry = self._segmented.get(image.id)
        reason = f"No heat map: {entry.error}" if entry and entry.error else ""
        under = sum(each.marked and not self.shows(image, each) for each in image.findings)
        if under:
            text = f"▽ {count} shown, {under} under your threshold"
            return State(text, theme.WARNING, reason)
        if count:
            return State(f"● {count} finding{'s' * (count > 1)}", theme.TEXT, reason)
        if image.analysis and image.analysis.label is Label.MALIGNANT:
            return State("◆ Suspicious, no place marked", theme.WARNING, reason)
        return State("✓ No findings", theme.GOOD, reason)


def _same(one: EvidenceMap, other: EvidenceMap) -> bool:
    """By content, since each reload of a study brings new arrays."""
    return one is other or (
        (one.grid, one.upright) == (other.grid, other.upright)
        and np.array_equal(one.evidence, other.evidence)
        and np.array_equal(one.grey, other.grey)
    )


def _segment(evidence: EvidenceMap, homogeneity: Homogeneity) -> SegmentMap:
    from workstation.analysis.segments import segment  # kept out of start-up

    return segment(evidence, homogeneity)
