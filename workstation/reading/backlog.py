"""Analyse stored studies in bulk, here or on a cluster. Only this process writes the database."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from workstation import parallel
from workstation.domain.analysis import Analysis
from workstation.domain.study import AnalysisState, StudyImage
from workstation.reading.analysing import store
from workstation.reading.batch import Batch
from workstation.reading.examining import examine
from workstation.records.analyses import current_analyses
from workstation.records.database import Database, MissingError
from workstation.records.studies import load_image

_TO_DO = (AnalysisState.NOT_ANALYSED, AnalysisState.FAILED)


def analyse_studies(
    db: Database, study_ids: Iterable[int], jobs: int | None = None, scheduler: str | None = None
) -> Iterator[tuple[StudyImage, Analysis]]:
    """Their images that are not analysed, or failed. Each is stored before it is yielded."""
    work = partial(_examine, Batch(db.folder / "models"))
    for image, analysis in parallel.stream(work, _waiting(db, study_ids), jobs, scheduler):
        with suppress(MissingError):  # deleted meanwhile
            if store(db, image, analysis):
                yield image, analysis


def _waiting(db: Database, study_ids: Iterable[int]) -> Iterator[StudyImage]:
    for study_id in study_ids:
        with db.read():
            images = [load_image(db, key, evidence=False) for key in current_analyses(db, study_id)]
        yield from (image for image in images if image.state in _TO_DO)


def _examine(batch: Batch, image: StudyImage) -> Analysis:
    return examine(
        image.path, image.info, batch.model_for, remedy="Import it again with --modality."
    )
