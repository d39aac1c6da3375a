"""From a patient's accepted findings to the lesions of one study."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from workstation.domain.finding import Details, Finding, Verdict
from workstation.domain.geometry import Outline
from workstation.domain.image import ImageInfo, Side
from workstation.domain.report import OMITTED, Biopsy, Lesion, Measurement
from workstation.domain.study import Study, StudyImage
from workstation.reports import lexicon
from workstation.reports.location import Landmarks, locate, sight

FindLandmarks = Callable[[StudyImage], Landmarks | None]


@dataclass(frozen=True)
class Appearance:
    """A finding, with where it is."""

    study: Study
    image: StudyImage
    finding: Finding

    @property
    def key(self) -> int:
        return self.finding.details.lesion or self.finding.id

    @property
    def identity(self) -> tuple[int, Side | None]:
        """A link never spans two breasts, even after a side has been corrected."""
        return self.key, self.image.info.side


def appearances(studies: Iterable[Study]) -> Iterator[Appearance]:
    for study in studies:
        for image in study.images:
            yield from (Appearance(study, image, finding) for finding in image.findings)


def accepted(studies: Iterable[Study]) -> list[Appearance]:
    return [each for each in appearances(studies) if each.finding.verdict == Verdict.ACCEPTED]


def size_mm(info: ImageInfo, outline: Outline) -> float | None:
    """The longest extent, where one scale holds for the whole outline."""
    left, top, right, bottom = outline.bounds
    # An outline runs along the outer edges of pixels; a scan region counts their centres.
    spacing = info.spacing_at((left + 0.5, top + 0.5), (right - 0.5, bottom - 0.5))
    return outline.diameter(spacing) if spacing else None


def lesions_of(
    study: Study,
    history: Sequence[Study],
    biopsies: Sequence[Biopsy],
    find_landmarks: FindLandmarks,
) -> tuple[Lesion, ...]:
    """`history` holds all the patient's studies. The right breast is numbered first."""
    groups = defaultdict(list)
    sides = list(lexicon.BREASTS)
    for each in sorted(accepted([study]), key=lambda a: (sides.index(a.image.info.side), a.key)):
        groups[each.identity, each.image.info.modality].append(each)
    identities = list(dict.fromkeys(identity for identity, _ in groups))
    lesions = []
    for (identity, modality), group in groups.items():
        ids = {each.finding.id for each in appearances(history) if each.identity == identity}
        stated, proposed = stated_details(group), _proposed(group, find_landmarks)
        lesions.append(
            Lesion(
                key=identity[0],
                number=identities.index(identity) + 1,
                side=identity[1],
                modality=modality,
                findings=tuple(each.finding for each in group),
                stated=stated,
                proposed=proposed,
                details=_reported(stated, proposed, identity[1]),
                earlier=_earlier(group[0], history),
                biopsies=tuple(biopsy for biopsy in biopsies if biopsy.finding_id in ids),
            )
        )
    return tuple(lesions)


def stated_details(group: Sequence[Appearance]) -> Details:
    """What the reader said on any of the findings. Every note is kept."""
    said = [each.finding.details for each in group]
    values = {
        name: value
        for details in reversed(said)
        for name, value in vars(details).items()
        if value not in (None, "")
    }
    terms = {name: term for details in reversed(said) for name, term in details.descriptors.items()}
    return replace(
        Details(**values),
        descriptors=lexicon.known_terms(group[0].image.info.modality, terms),
        note="\n".join(dict.fromkeys(details.note for details in said if details.note)),
    )


def _proposed(group: Sequence[Appearance], find_landmarks: FindLandmarks) -> Details:
    views = [(find_landmarks(each.image), each.finding.outline) for each in group]
    sightings = [sight(landmarks, outline) for landmarks, outline in views if landmarks]
    return replace(locate(group[0].image.info.side, sightings), size_mm=_measured(group))


def _measured(group: Sequence[Appearance]) -> float | None:
    sizes = [size for each in group if (size := size_mm(each.image.info, each.finding.outline))]
    if not sizes:
        return None
    return float(round(max(sizes))) if max(sizes) >= 3 else float(f"{max(sizes):.2g}")


def _reported(stated: Details, proposed: Details, side: Side | None) -> Details:
    # A position is one statement: the reader's half of it is not completed by a proposal.
    place = proposed if stated.clock is None and not stated.quadrant else stated
    region = place.quadrant
    if stated.clock == 0 and not region:
        region = proposed.quadrant
    elif place.clock and side and not region:
        region = lexicon.region_of(place.clock, side)
    depth = stated.depth or proposed.depth
    return replace(
        stated,
        clock=place.clock or None,
        quadrant="" if region == OMITTED else region,
        depth="" if depth == OMITTED else depth,
        nipple_mm=_either(stated.nipple_mm, proposed.nipple_mm),
        size_mm=_either(stated.size_mm, proposed.size_mm),
    )


def _either(stated: float | None, proposed: float | None) -> float | None:
    return proposed if stated is None else stated or None


def _earlier(now: Appearance, history: Sequence[Study]) -> Measurement | None:
    """The latest size by the same modality; sizes by different ones do not compare."""
    today = now.study.date
    dated = [(s.date, s) for s in history if s.date and today and s.date < today]
    for day, study in sorted(dated, key=lambda pair: pair[0], reverse=True):
        group = [
            each
            for each in accepted([study])
            if each.identity == now.identity and each.image.info.modality == now.image.info.modality
        ]
        if group:
            return Measurement(day, _either(stated_details(group).size_mm, _measured(group)))
    return None
