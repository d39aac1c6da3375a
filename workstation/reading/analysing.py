"""Analyse stored images and keep the results. Everything here blocks: call it from a job."""

from typing import TYPE_CHECKING

from workstation.domain.analysis import Analysis, Status
from workstation.domain.errors import UnsupportedError
from workstation.domain.study import StudyImage
from workstation.reading.examining import examine
from workstation.reading.jobs import Progress
from workstation.records import analyses, findings, studies
from workstation.records.database import Database

if TYPE_CHECKING:
    from workstation.analysis.catalogue import Catalogue

_LARGE_STUDY = 16  # images; a larger one is summarised once, after its last


def analyse_stored(
    db: Database, catalogue: "Catalogue", image_id: int, progress: Progress | None = None
) -> Analysis:
    image = studies.load_image(db, image_id, evidence=False)
    analysis = examine(image.path, image.info, catalogue.for_modality, progress)
    if progress:
        progress(1.0)
    store(db, image, analysis)
    return analysis


def store(db: Database, image: StudyImage, analysis: Analysis) -> bool:
    """False if the reader has corrected the image since, which makes the analysis stale."""
    packed = analyses.pack(analysis)
    with db.write():
        then, now = image.info, studies.load_image(db, image.id, evidence=False).info
        if (then.modality, then.side, then.view) != (now.modality, now.side, now.view):
            return False
        analyses.save_analysis(db, image.id, analysis, packed)
        study_id = studies.study_of(db, image.id)
        current = analyses.current_analyses(db, study_id)
        if len(current) <= _LARGE_STUDY or all(current.values()):
            summarise_study(db, study_id)
    return True


def summarise_study(db: Database, study_id: int) -> None:
    """Bring the study's suspicion into line with its images' analyses."""
    from workstation.analysis.study import summarise

    with db.write():
        images = studies.load_study(db, study_id, evidence=False).images
        done = [
            (image, image.analysis)
            for image in images
            if image.analysis and image.analysis.status == Status.OK
        ]
        if not done:
            studies.set_summary(db, study_id, None, {}, "")
            return
        summary = summarise([(image.info, analysis) for image, analysis in done])
        score = None if summary.score is None else float(summary.score)
        studies.set_summary(db, study_id, score, summary.breasts, summary.density)
        for index, (image, _) in enumerate(done):
            raised = {rank: float(s) for (at, rank), s in summary.agreed.items() if at == index}
            analyses.set_agreement(db, image.id, raised)


def classify_drawn(db: Database, catalogue: "Catalogue", finding_id: int) -> None:
    """Score a reader's own outline. It stays unscored where no model reads the image."""
    from workstation.analysis.pipeline import classify_outline
    from workstation.imaging.files import load_picture

    finding = findings.load_finding(db, finding_id)
    image = studies.load_image(db, finding.image_id, evidence=False)
    if not finding.drawn or image.info.unsupported or image.info.modality is None:
        return
    try:
        model = catalogue.for_modality(image.info.modality)
        candidate = classify_outline(load_picture(image.path, image.info), model, finding.outline)
    except UnsupportedError:
        return
    findings.score_drawn(db, finding, candidate, model.card.title, model.card.embedding)
