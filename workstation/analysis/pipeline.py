"""The one pipeline: tissue, evidence map, classifier, cascade segments, findings."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from workstation.analysis.adapter import adapt
from workstation.analysis.breast import breast_tissue
from workstation.analysis.card import Card
from workstation.analysis.model import Model
from workstation.analysis.scan import scan_tissue
from workstation.analysis.scores import logit, sigmoid
from workstation.analysis.segments import segment
from workstation.analysis.slide import slide_tissue
from workstation.analysis.spots import find_spots, hot_ring, rescale
from workstation.analysis.stages import Assessment, Maps, Opinion, Spot
from workstation.analysis.tissue import Tissue, to_grey
from workstation.domain.analysis import Analysis, Candidate, EvidenceMap, Label, Status
from workstation.domain.errors import UnsupportedError
from workstation.domain.geometry import Outline
from workstation.domain.image import Modality, Picture

Progress = Callable[[float], object]

_FINDERS = {Modality.MG: breast_tissue, Modality.US: scan_tissue, Modality.HISTOLOGY: slide_tissue}
_LEAST_SIDE = 64


def find_tissue(picture: Picture, modality: Modality) -> Tissue:
    """Raises UnsupportedError where there is none."""
    if min(picture.pixels.shape[:2]) < _LEAST_SIDE:
        raise UnsupportedError(f"An image under {_LEAST_SIDE} pixels across cannot be analysed")
    if np.ptp(picture.pixels[::4, ::4], axis=(0, 1)).max() < 8:
        raise UnsupportedError("This image is blank")
    if _is_noise(to_grey(picture.pixels)):
        raise UnsupportedError("This image shows only noise")
    return _FINDERS[modality](picture)


def _is_noise(grey: np.ndarray) -> bool:
    """In a picture of anything, neighbouring pixels are more alike than distant ones."""
    near, far = (cv2.absdiff(grey[gap::8], grey[:-gap:8]).mean() for gap in (1, 24))
    return bool(near > max(2, 0.93 * far))


def analyse(picture: Picture, model: Model, progress: Progress | None = None) -> Analysis:
    """Runs on a worker thread. An image that the model is not for gets status `unsupported`.

    `progress` is told the share done, and may raise CancelledError.
    """
    report = progress or (lambda _: None)
    try:
        tissue = _tissue_for(picture, model)
        report(0.1)
        maps = detect(tissue, model)
        report(0.5)
        spots = find_spots(maps.evidence)
        assessment = _assess(tissue, model, maps, spots)
        report(0.9)
    except UnsupportedError as error:
        return Analysis(Status.UNSUPPORTED, model.card.title, str(error))
    return conclude(tissue, model.card, maps, spots, assessment)


def classify_outline(picture: Picture, model: Model, outline: Outline) -> Candidate:
    """The model's opinion of a reader's own outline. Raises UnsupportedError off the tissue."""
    tissue = _tissue_for(picture, model)
    region = tissue.region_of(outline) & tissue.mask
    if not region.any():
        raise UnsupportedError("This outline holds none of the tissue that the model reads")
    maps = detect(tissue, model)
    _, peak, _, point = cv2.minMaxLoc(maps.evidence, region.view(np.uint8))
    spot = Spot(point, region, peak, drawn=True)
    (opinion,) = _assess(tissue, model, maps, [spot]).opinions
    return _candidate(tissue, model.card, spot, opinion, outline)


def detect(tissue: Tissue, model: Model) -> Maps:
    maps = model.stages()[0].detect(tissue)
    if not np.isfinite(maps.evidence).all():  # it would read as "no findings"
        raise ArithmeticError(f"Model {model.card.title} gave values that are not numbers")
    return replace(maps, evidence=maps.evidence * tissue.mask)


def conclude(
    tissue: Tissue, card: Card, maps: Maps, spots: Sequence[Spot], assessment: Assessment
) -> Analysis:
    """Segments, outlines and the image's verdict, from what the model's stages said."""
    final = rescale(maps.evidence, spots, [opinion.score for opinion in assessment.opinions])
    layers = (tissue.grey, tissue.mask, cv2.convertScaleAbs(final, alpha=255))
    grey, mask, values = map(tissue.stored_layout, layers)
    evidence = EvidenceMap(tissue.grid, grey, mask, values, tissue.upright)
    segments = segment(evidence)
    heat = segments.scores.take(tissue.upright.apply(segments.labels))
    candidates = [
        _candidate(tissue, card, spot, opinion, Outline.of(tissue.to_stored(hot_ring(heat, spot))))
        for spot, opinion in zip(spots, assessment.opinions, strict=True)
    ]
    candidates.sort(key=lambda candidate: -candidate.score)
    score = _suspicion(assessment.opinions, card) if assessment.score is None else assessment.score
    return Analysis(
        Status.OK,
        card.title,
        label=assessment.label or _label(card, candidates, score),
        score=score,
        threshold=card.threshold,
        candidates=tuple(candidates),
        evidence=evidence,
        unfamiliar=assessment.unfamiliar,
        density=assessment.density,
        limits=card.limits,
        embedding=card.embedding,
    )


def _suspicion(opinions: Sequence[Opinion], card: Card) -> float:
    """From the worst spot. The root keeps a faint mass that looks malignant from being lost."""
    chances = [
        each.score if each.malignancy is None else each.score**0.5 * each.malignancy
        for each in opinions
    ]
    return float(sigmoid(card.score_gain * logit(max(chances, default=0)) + card.score_bias))


def _tissue_for(picture: Picture, model: Model) -> Tissue:
    info, card = picture.info, model.card
    if info.unsupported:
        raise UnsupportedError(info.unsupported)
    if info.modality not in (None, card.modality):
        raise UnsupportedError(f"{card.title} reads {card.modality.display_name.lower()} only")
    return find_tissue(picture, card.modality)


def _assess(tissue: Tissue, model: Model, maps: Maps, spots: Sequence[Spot]) -> Assessment:
    classifier = model.stages()[1]
    if classifier is None:
        return Assessment([Opinion(spot.peak) for spot in spots])
    assessment = classifier.classify(tissue, maps, spots)
    opinions = [adapt(opinion, model.card.adapters) for opinion in assessment.opinions]
    return replace(assessment, opinions=opinions)


def _candidate(
    tissue: Tissue, card: Card, spot: Spot, opinion: Opinion, outline: Outline
) -> Candidate:
    x, y = tissue.to_stored(spot.point).round(1).tolist()
    return Candidate(
        (x, y),
        outline,
        opinion.score,
        opinion.malignancy,
        opinion.score >= card.threshold,
        opinion.descriptors,
        opinion.embedding,
        tissue.depth(spot.point),
    )


def _label(card: Card, candidates: Sequence[Candidate], score: float) -> Label:
    if not any(candidate.marked for candidate in candidates):
        return Label.NORMAL
    return Label.MALIGNANT if score >= card.malignant_threshold else Label.BENIGN
