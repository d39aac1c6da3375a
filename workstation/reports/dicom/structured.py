"""The parts of a TID 1500 measurement report."""

from collections.abc import Sequence

from highdicom import sr
from pydicom import Dataset, uid
from pydicom.sr.coding import Code

from workstation import NOTICE
from workstation.domain.geometry import Outline
from workstation.domain.image import Modality, Side
from workstation.domain.report import Signature
from workstation.reports.dicom.coordinates import polyline
from workstation.reports.dicom.header import (
    PRODUCT,
    Origin,
    derived_uid,
    fill,
    item,
    line,
    paragraph,
    person,
)
from workstation.reports.dicom.sources import Source, by_series

Group = sr.PlanarROIMeasurementsAndQualitativeEvaluations | sr.MeasurementsAndQualitativeEvaluations

COMMENT = Code("121106", "DCM", "Comment")
CERTAINTY = Code("111012", "DCM", "Certainty of Finding")
CANCER_PROBABILITY = Code("111047", "DCM", "Probability of cancer")
SIDES = {Side.RIGHT: Code("24028007", "SCT", "Right"), Side.LEFT: Code("7771000", "SCT", "Left")}
_BREAST = Code("76752008", "SCT", "Breast")
_LESION = Code("52988006", "SCT", "Lesion")
_LONG_AXIS = Code("103339001", "SCT", "Long axis")
_PERSON = sr.CodedConcept("121006", "DCM", "Person")
_DEVICE = sr.CodedConcept("121007", "DCM", "Device")
_PROCEDURES: dict[Modality | None, Code] = {
    Modality.MG: Code("71651007", "SCT", "Mammography"),
    Modality.US: Code("47079000", "SCT", "Ultrasonography of breast"),
}
_ANY_PROCEDURE = Code("363679005", "SCT", "Imaging procedure")


def note(text: str, name: Code = COMMENT) -> sr.ContentItem:
    return sr.TextContentItem(name, paragraph(text) or "-", "CONTAINS")


def length(size_mm: float | None, outline: Outline) -> sr.Measurement:
    if size_mm:
        return sr.Measurement(_LONG_AXIS, round(size_mm, 3), Code("mm", "UCUM", "millimeter"))
    return sr.Measurement(_LONG_AXIS, round(outline.diameter()), Code("{pixels}", "UCUM", "pixels"))


def scores(score: float | None, malignancy: float | None, model: str) -> list[sr.Measurement]:
    return [
        sr.Measurement(
            name, round(100 * value, 1), Code("%", "UCUM", "Percent"), algorithm_id=algorithm(model)
        )
        for name, value in ((CERTAINTY, score), (CANCER_PROBABILITY, malignancy))
        if value is not None
    ]


def algorithm(model: str) -> sr.AlgorithmIdentification:
    name, _, version = paragraph(model).rpartition(" ")
    return sr.AlgorithmIdentification(name or version or "unknown", version if name else "unknown")


def finding_group(
    source: Source,
    tracking: tuple[str, str],
    outline: Outline,
    measurements: Sequence[sr.Measurement],
    comment: str,
) -> Group:
    """`tracking` is the finding's name and UID."""
    frames = [source.frame] if source.frame else None
    image = sr.SourceImageForRegion(source.sop_class, source.uid, frames)
    group = sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(tracking[1], tracking[0]),
        sr.ImageRegion("POLYLINE", polyline(outline.rings, source.info.shape), image),
        finding_type=_LESION,
        finding_sites=[_site(source)],
        measurements=measurements,
    )
    group[0].ContentSequence.append(note(comment))
    return group


def image_group(source: Source, label: str, comment: str) -> Group:
    """What became of an image, so that one without findings is not taken for a normal one."""
    group = sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(derived_uid("image", source.uid), paragraph(label)),
        finding_sites=[_site(source)],
        source_images=[sr.SourceImageForMeasurementGroup(source.sop_class, source.uid)],
    )
    group[0].ContentSequence.append(note(comment))
    return group


def document(
    origin: Origin,
    title: str,
    sources: Sequence[Source],
    groups: Sequence[Group],
    remarks: Sequence[sr.ContentItem],
    reader: str = "",
    signature: Signature | None = None,
) -> Dataset:
    """Without a `reader` the observer is the software."""
    procedures = list({_PROCEDURES.get(s.info.modality, _ANY_PROCEDURE): 0 for s in sources})
    [root] = sr.MeasurementReport(_observer(reader), procedures, groups)
    evaluations = sr.ContainerContentItem(
        Code("C0034375", "UMLS", "Qualitative Evaluations"), False, relationship_type="CONTAINS"
    )
    evaluations.ContentSequence = sr.ContentSequence([*remarks, note(NOTICE)])
    root.ContentSequence.append(evaluations)
    dataset = origin.start(uid.ComprehensiveSRStorage, "SR", (901, title))
    dataset.update(root)
    evidence = by_series(sources, "ReferencedSOPSequence")
    return fill(
        dataset,
        ReferencedPerformedProcedureStepSequence=[],
        PerformedProcedureCodeSequence=[],
        CurrentRequestedProcedureEvidenceSequence=[
            item(StudyInstanceUID=origin.study_uid, ReferencedSeriesSequence=evidence)
        ],
        PreliminaryFlag="FINAL" if signature else "PRELIMINARY",
        CompletionFlag="COMPLETE" if signature else "PARTIAL",
        VerificationFlag="VERIFIED" if signature else "UNVERIFIED",
        VerifyingObserverSequence=signature and [_verifier(signature)],
    )


def _site(source: Source) -> sr.FindingSite:
    return sr.FindingSite(_BREAST, SIDES[source.info.side] if source.info.side else None)


def _observer(reader: str) -> sr.ObservationContext:
    if reader:
        named = sr.PersonObserverIdentifyingAttributes(_reader_name(reader))
        return sr.ObservationContext(sr.ObserverContext(_PERSON, named))
    device = sr.DeviceObserverIdentifyingAttributes(derived_uid(PRODUCT), PRODUCT)
    return sr.ObservationContext(None, sr.ObserverContext(_DEVICE, device))


def _verifier(signature: Signature) -> Dataset:
    return item(
        VerifyingObserverName=_reader_name(signature.reader),
        VerifyingObserverIdentificationCodeSequence=[],
        VerifyingOrganization="Not recorded",
        VerificationDateTime=f"{signature.time:%Y%m%d%H%M%S%z}",
    )


def _reader_name(name: str) -> str:
    """A name in one piece counts as a family name, which DICOM ends with a caret."""
    return person(name) if "^" in name else line(name.replace("=", " "), 63) + "^"
