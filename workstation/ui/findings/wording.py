"""What the findings pane says. No widgets."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from workstation.domain.finding import Finding, Verdict
from workstation.domain.image import Modality, Side
from workstation.domain.study import AnalysisState, Study, StudyImage
from workstation.ui.rows import counted, joined

Line = tuple[str, str]  # text, role

_PROBLEM_ROLES = {
    AnalysisState.FAILED: "danger",
    AnalysisState.NOT_ANALYSED: "warning",
    AnalysisState.UNFAMILIAR: "warning",
    AnalysisState.NO_MODEL: "warning",
}
_JUDGED = (AnalysisState.FINDINGS, AnalysisState.NO_FINDINGS)


@dataclass(frozen=True, eq=False)
class Listed:
    """A finding's row."""

    label: str
    place: str
    image: StudyImage
    finding: Finding

    @property
    def title(self) -> str:
        outline = self.finding.outline
        left, top, right, bottom = outline.bounds
        spacing = self.image.info.spacing_at((left, top), (right, bottom))
        stated = self.finding.details.size_mm
        size = f"{stated or outline.diameter(spacing):.0f} {'mm' if stated or spacing else 'px'}"
        return f"{self.label}   {joined(self.place, size)}"

    @property
    def scores(self) -> str:
        finding = self.finding
        if self.image.analysis and self.image.analysis.unfamiliar:
            return "Unfamiliar image: no score"
        score = finding.score
        return joined(
            "Drawn" if finding.drawn else score is not None and f"Lesion {score:.2f}",
            finding.malignancy is not None and f"malignancy {finding.malignancy:.2f}",
        )

    @property
    def remarks(self) -> str:
        finding = self.finding
        stated = ", ".join(filter(None, finding.details.descriptors.values()))
        suggested = ", ".join(finding.suggested.values())
        return joined(
            not (finding.marked or finding.drawn) and "Weak",
            finding.agreed_score is not None and f"2 views: {finding.agreed_score:.2f}",
            stated or (suggested and f"{suggested}?"),
        )

    @property
    def story(self) -> str:
        finding = self.finding
        lines = [self.scores, *(f"Suggested {k}: {v}" for k, v in finding.suggested.items())]
        if finding.model:
            lines.append(f"Model: {finding.model}")
        if decision := finding.decision:
            when = f"{decision.time.astimezone():%Y-%m-%d %H:%M}"
            lines.append(f"{decision.verdict.capitalize()} by {decision.reader}, {when}")
        return "\n".join(lines)


def image_name(study: Study, image: StudyImage) -> str:
    """Such as "L MLO", with the image's number where that alone would not tell which."""
    facts = image.info.side, image.info.view
    name = " ".join(filter(None, facts))
    if name and sum((each.info.side, each.info.view) == facts for each in study.images) == 1:
        return name
    number = 1 + [each.id for each in study.images].index(image.id)
    return f"{name} #{number}" if name else f"Image {number}"


def listing(study: Study, shows: Callable[[StudyImage, Finding], bool]) -> list[Listed]:
    """Numbered among all candidates, so that moving the threshold renumbers nothing."""
    pairs = [(image, finding) for image in study.images for finding in image.findings]
    found = sorted((pair for pair in pairs if not pair[1].drawn), key=lambda pair: _rank(pair[1]))
    drawn = sorted((pair for pair in pairs if pair[1].drawn), key=lambda pair: pair[1].id)
    return [
        Listed(f"{prefix}{number}", image_name(study, image), image, finding)
        for prefix, group in (("", found), ("D", drawn))
        for number, (image, finding) in enumerate(group, 1)
        if shows(image, finding)
    ]


def summary(study: Study, analysing: frozenset[int], held: bool) -> list[Line]:
    """The model's word on the study, with each image on which it has none."""
    lines: list[Line] = []
    if not held and not analysing:
        lines += [(text, "") for text in (_scores(study), _density(study)) if text]
    problems: dict[tuple[AnalysisState, str], list[str]] = defaultdict(list)
    for image in study.images:
        if image.state in _PROBLEM_ROLES and image.id not in analysing:
            reason = image.analysis and (image.analysis.error or image.analysis.unfamiliar)
            problems[image.state, reason or ""].append(image_name(study, image))
    for (state, reason), names in problems.items():
        which = ", ".join(names) if len(names) <= 3 else counted(len(names), "image")
        lines.append((f"{state.display_name} ({which}). {reason}".strip(), _PROBLEM_ROLES[state]))
    infos = [image.info for image in study.images]
    if any(info.modality == Modality.MG and not (info.side and info.view) for info in infos):
        lines.append(("A side or view is unknown. Ctrl+E sets it.", "warning"))
    limits = dict.fromkeys(image.analysis.limits for image in study.images if image.analysis)
    return lines + [(text, "muted") for text in limits if text]


def tally(study: Study, rows: list[Listed], analysing: frozenset[int], held: bool) -> str:
    """The heading of the list. An empty list has many causes, and only one is "no findings"."""
    if held:
        return "Marks are held back. Look first, then press C."
    listed = {row.finding.id for row in rows}
    under = sum(finding.marked and finding.id not in listed for finding in study.findings)
    undecided = sum(row.finding.verdict == Verdict.UNDECIDED for row in rows)
    if rows or under:
        return joined(
            rows and counted(len(rows), "finding"),
            rows and (f"{undecided} to decide" if undecided else "all decided"),
            under and f"{under} under your threshold",
        )
    if analysing:
        return "No result yet"
    judged = sum(image.state in _JUDGED for image in study.images)
    if judged == len(study.images):
        return "The model marked nothing"
    return f"No result for {len(study.images) - judged} of {counted(len(study.images), 'image')}"


def _rank(finding: Finding) -> tuple[object, ...]:
    return not finding.marked, -(finding.agreed_score or finding.score or 0), finding.id


def _scores(study: Study) -> str:
    if study.suspicion is None:
        return ""
    sides = [side for side in Side if side in study.breast_scores]
    breasts = (f"{side.name.lower()} {study.breast_scores[side]:.2f}" for side in sides)
    return joined(f"Suspicion {study.suspicion:.2f}", *breasts)


def _density(study: Study) -> str:
    return study.density and f"Suggested density {study.density}"
