"""One image's unreviewed findings, marked as the algorithm's."""

import secrets
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from pydicom import Dataset

from workstation.domain.analysis import Analysis, SegmentMap, Status
from workstation.domain.image import ImageInfo
from workstation.reports import phrases
from workstation.reports.dicom import segmentations, structured
from workstation.reports.dicom.header import Origin, encode
from workstation.reports.dicom.segmentations import Segment
from workstation.reports.dicom.sources import Source, content_hash, header_of, settled, source_of
from workstation.reports.lesions import size_mm

_TITLE = "Algorithm's findings, not reviewed"


def write_algorithm_results(
    path: Path, info: ImageInfo, analysis: Analysis, segments: SegmentMap | None, folder: Path
) -> list[Path]:
    """Files are named KIND-UID.dcm. An image that was not analysed gets none."""
    if analysis.status != Status.OK:
        return []
    header = header_of(path, info)
    origin = Origin(
        info.patient,
        info.study_uid or content_hash(path),
        datetime.now(),
        secrets.token_hex(),
        info.study_date,
        info.accession,
        info.study_description,
    )
    origin = settled(origin, [header])
    source = source_of(origin, path, info, header)
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for kind, dataset in _objects(origin, source, analysis, segments):
        written.append(folder / f"{kind}-{dataset.SOPInstanceUID}.dcm")
        written[-1].write_bytes(encode(dataset))
    return written


def _objects(
    origin: Origin, source: Source, analysis: Analysis, segments: SegmentMap | None
) -> Iterator[tuple[str, Dataset]]:
    marked = (candidate for candidate in analysis.candidates if candidate.marked)
    marks = {f"Algorithm's mark {number}": each for number, each in enumerate(marked, 1)}
    if source.is_copy:
        yield "IMAGE", source.header
    if marks:
        outlined = [(Segment(n, "AUTOMATIC", analysis.model), c.outline) for n, c in marks.items()]
        yield "SEG", segmentations.outlines(origin, source, outlined, _TITLE)
    if segments is not None and not analysis.unfamiliar:
        yield "HEAT", segmentations.heat_map(origin, source, segments, analysis.model)
    groups = []
    for name, mark in marks.items():
        measurements = [structured.length(size_mm(source.info, mark.outline), mark.outline)]
        if not analysis.unfamiliar:
            measurements += structured.scores(mark.score, mark.malignancy, analysis.model)
        tracking = name, origin.uid(name)
        groups.append(
            structured.finding_group(source, tracking, mark.outline, measurements, _TITLE)
        )
    outcome = f"Not reliable: {analysis.unfamiliar}" if analysis.unfamiliar else ""
    [label] = phrases.image_labels([source.info])
    groups.append(
        structured.image_group(source, label, outcome or phrases.counted(len(marks), "mark"))
    )
    remarks = [structured.note(f"{_TITLE}. Model {analysis.model}. {analysis.limits}")]
    yield "SR", structured.document(origin, _TITLE, [source], groups, remarks)
