"""What a header says about an image. What it does not say stays unknown."""

import re

import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset

from workstation.domain.errors import UnsupportedError
from workstation.domain.geometry import Shape
from workstation.domain.image import ImageInfo, Modality, Patient, Side
from workstation.imaging import hanging
from workstation.imaging.dicom import scale, views
from workstation.imaging.dicom.dataset import day, for_frame, items, number, numbers, text

_MODALITIES = {
    "MG": Modality.MG,
    "US": Modality.US,
    "SM": Modality.HISTOLOGY,
    "GM": Modality.HISTOLOGY,
}
_CLASS_WORDS = {
    "Mammography": Modality.MG,
    "Breast": Modality.MG,
    "Ultrasound": Modality.US,
    "Microscop": Modality.HISTOLOGY,
}
_OTHER_MODALITIES = {
    "CT": "CT",
    "MR": "MR",
    "PT": "PET",
    "NM": "Nuclear Medicine",
    "XA": "X-Ray Angiographic",
    "RF": "X-Ray Radiofluoroscopic",
    "ES": "VL Endoscopic",
    "OP": "Ophthalmic",
    "OPT": "Ophthalmic",
    "IO": "Digital Intra-Oral",
    "RTIMAGE": "RT Image",
    "RTDOSE": "RT Dose",
}
_OTHER_BODY_PARTS = re.compile(
    r"ABDOMEN.*|PELVIS|HEAD|SKULL|BRAIN|NECK|THYROID|CAROTID|HEART|LUNG|LIVER|KIDNEY|PROSTATE"
    r"|UTERUS|OVARY|COLON|.?SPINE|HIP|KNEE|ANKLE|FOOT|LEG|SHOULDER|ELBOW|WRIST|HAND|ARM|EXTREMITY"
)
_LOSSY_SYNTAXES = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
# PS3.3 C.8.5.6.1.1: the bits of an ultrasound Image Type's fourth value.
_DOPPLER_BITS, _ELASTOGRAPHY_BIT = 0x013C, 0x0200
_DOPPLER_REGIONS = (2, 3, 4)  # colour flow, pulsed and continuous wave


def class_name(header: Dataset) -> str:
    """The standard's name for the SOP class; empty for a private or missing one."""
    found = text(header, "SOPClassUID") or text(header.file_meta, "MediaStorageSOPClassUID")
    name = uid.UID(found).name
    return "" if name == found else name


def check_modality(header: Dataset) -> None:
    stated, name = text(header, "Modality").upper(), class_name(header).removeprefix("Enhanced ")
    for code, words in _OTHER_MODALITIES.items():
        if stated == code or name.startswith(words):
            raise UnsupportedError(
                f"{words} images are not read here: only mammography, breast ultrasound and"
                " histology"
            )


def patient(header: Dataset) -> Patient:
    sex = text(header, "PatientSex").upper()
    return Patient(
        text(header, "PatientID"),
        text(header, "PatientName").rstrip("^= "),
        day(header, "PatientBirthDate"),
        sex if sex in ("F", "M", "O") else "",
        text(header, "IssuerOfPatientID"),
    )


def image_info(header: Dataset, shape: Shape, frames: int) -> ImageInfo:
    modality = _modality(header)
    regions = scale.regions(header)
    for_processing = text(
        header, "PresentationIntentType"
    ).upper() == "FOR PROCESSING" or class_name(header).endswith("For Processing")
    info = ImageInfo(
        shape,
        frames,
        is_dicom=True,
        patient=patient(header),
        study_uid=text(header, "StudyInstanceUID"),
        series_uid=text(header, "SeriesInstanceUID"),
        sop_uid=text(header, "SOPInstanceUID"),
        study_date=day(header, "StudyDate"),
        study_description=text(header, "StudyDescription"),
        accession=text(header, "AccessionNumber"),
        modality=modality,
        side=_side(header),
        view=views.view(header),
        spacing=scale.spacing(header, regions),
        regions=regions,
        directions=_directions(header),
        for_processing=for_processing,
        lossy=number(header, "LossyImageCompression") == 1
        or header.file_meta.TransferSyntaxUID in _LOSSY_SYNTAXES,
        technique=_technique(header),
        unsupported=_why_unsupported(header, modality, frames, for_processing),
    )
    return hanging.hung(info)


def frame_ms(header: Dataset) -> float | None:
    """The time between the frames of a cine."""
    steps = numbers(header, "FrameTimeVector")[1:]
    rate = number(header, "CineRate") or number(header, "RecommendedDisplayFrameRate")
    given = number(header, "FrameTime") or (float(np.mean(steps)) if steps else 0)
    found = given or (1000 / rate if rate else 0)
    return found if found > 0 else None


def _modality(header: Dataset) -> Modality | None:
    name = class_name(header)
    by_class = next((kind for word, kind in _CLASS_WORDS.items() if word in name), None)
    return _MODALITIES.get(text(header, "Modality").upper(), by_class)


def _side(header: Dataset) -> Side | None:
    """The most specific statement counts, so a series' side does not fill in for "both"."""
    stated = (
        text(for_frame(header, "FrameAnatomySequence"), "FrameLaterality")
        or text(header, "ImageLaterality")
        or text(header, "Laterality")
        or views.side_letter(header)
    )
    return {"R": Side.RIGHT, "RIGHT": Side.RIGHT, "L": Side.LEFT, "LEFT": Side.LEFT}.get(
        stated.upper()
    )


def _directions(header: Dataset) -> str:
    stated = text(header, "PatientOrientation").upper().replace(" ", "")
    cosines = numbers(for_frame(header, "PlaneOrientationSequence"), "ImageOrientationPatient")
    if not stated and len(cosines) == 6:
        stated = "\\".join(map(hanging.letters, np.reshape(cosines, (2, 3))))
    return stated if re.fullmatch(r"[APRLHF]{1,3}\\[APRLHF]{1,3}", stated) else ""


def _technique(header: Dataset) -> str:
    exposure = number(header, "ExposureInuAs") / 1000 or number(header, "Exposure")
    figures = (
        (number(header, "KVP"), "kV"),
        (exposure, "mAs"),
        (number(header, "BodyPartThickness"), "mm"),
        (number(header, "CompressionForce"), "N"),
        (number(header, "TransducerFrequency") / 1000, "MHz"),
    )
    parts = [f"{round(value, 1):g} {unit}" for value, unit in figures if value > 0]
    return "  ".join([views.modifiers(header), *parts]).strip()


def _why_unsupported(
    header: Dataset, modality: Modality | None, frames: int, for_processing: bool
) -> str:
    kinds = text(header, "ImageType").upper()
    body_part = text(header, "BodyPartExamined").upper()
    is_chest_film = body_part in ("CHEST", "THORAX") and modality is None
    if is_chest_film or _OTHER_BODY_PARTS.fullmatch(body_part):
        return f"The header says that this is not a breast image ({body_part.lower()})"
    if modality is Modality.US:
        return _why_not_b_mode(header, kinds)
    if for_processing:
        return "This is raw detector data (FOR PROCESSING); models read the presentation image"
    if "Whole Slide" in class_name(header) and frames > 1:
        return "These are the tiles of a whole slide; export a region as one image"
    if modality is not Modality.MG:
        return ""
    is_tomosynthesis = "TOMO" in kinds or class_name(header).startswith("Breast")
    if frames > 1 or (is_tomosynthesis and "GENERATED_2D" not in kinds):
        return "No model was trained for tomosynthesis frames"
    if "SUBTRACTION" in kinds or "RECOMBINED" in kinds:
        return "No model was trained for contrast-enhanced subtraction images"
    return "No model was trained for specimens" if views.view(header) == "SPECIMEN" else ""


def _why_not_b_mode(header: Dataset, kinds: str) -> str:
    fourth = re.match(r"(?:[^\\]*\\){3}([0-9A-F]{4})(\\|$)", kinds)
    modes = int(fourth[1], 16) if fourth else 0
    if modes & _ELASTOGRAPHY_BIT or "ELASTO" in kinds:
        return "No model was trained for elastography frames"
    regions = items(header, "SequenceOfUltrasoundRegions")
    if modes & _DOPPLER_BITS or any(
        number(r, "RegionDataType") in _DOPPLER_REGIONS for r in regions
    ):
        return "No model was trained for Doppler frames"
    return ""
