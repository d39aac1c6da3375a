"""Scores for each breast and for the study, from the analyses of its images."""

import itertools
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workstation.analysis.scores import logit, sigmoid
from workstation.domain.analysis import Analysis, Candidate, Status
from workstation.domain.image import ImageInfo, Modality, Side

_DEPTH_TOLERANCE = 0.12
_AGREEMENT_LOGITS = 1.5


@dataclass(frozen=True)
class StudySummary:
    score: float | None  # None while no image has a score that can be trusted
    breasts: Mapping[Side, float]
    density: str
    agreed: Mapping[tuple[int, int], float]  # raised scores, by image and candidate index


def summarise(images: Sequence[tuple[ImageInfo, Analysis]]) -> StudySummary:
    scored = {
        index: (info, analysis)
        for index, (info, analysis) in enumerate(images)
        if analysis.status is Status.OK and not analysis.unfamiliar
    }
    agreed: dict[tuple[int, int], float] = {}
    for (index, (info, own)), (_, (other_info, other)) in itertools.permutations(scored.items(), 2):
        if _are_two_views(info, other_info):
            for number, candidate in enumerate(own.candidates):
                raised = _with_agreement(candidate, other.candidates)
                if raised > agreed.get((index, number), candidate.score + 0.01):
                    agreed[index, number] = raised
    # Scores of one view of one breast are rivals; the views of a breast are repeated measurements.
    views: dict[Side | int, dict[str, float]] = {}
    for index, (info, analysis) in scored.items():
        breast = views.setdefault(info.side or index, {})
        view = info.view if info.modality is Modality.MG and info.view in ("CC", "MLO") else ""
        breast[view] = max(breast.get(view, 0.0), analysis.score or 0.0)
    scores = {key: _breast_score(list(each.values())) for key, each in views.items()}
    densities = [analysis.density for _, analysis in scored.values() if analysis.density]
    return StudySummary(
        max(scores.values(), default=None),
        {key: score for key, score in scores.items() if isinstance(key, Side)},
        statistics.median_high(densities) if densities else "",
        agreed,
    )


def _are_two_views(one: ImageInfo, other: ImageInfo) -> bool:
    return (
        one.side is not None and one.side == other.side and {one.view, other.view} == {"CC", "MLO"}
    )


def _with_agreement(candidate: Candidate, others: Sequence[Candidate]) -> float:
    """A mass lies about as deep in both views. A match can raise a score, never lower it."""
    support = max(
        (
            other.score * np.exp(-(((candidate.depth - other.depth) / _DEPTH_TOLERANCE) ** 2) / 2)
            for other in others
            if candidate.depth is not None and other.depth is not None
        ),
        default=0.0,
    )
    return float(sigmoid(logit(candidate.score) + _AGREEMENT_LOGITS * support))


def _breast_score(views: Sequence[float]) -> float:
    """Halfway from the mean to the worst view: a cancer can show in one view only."""
    return (statistics.fmean(views) + max(views)) / 2
