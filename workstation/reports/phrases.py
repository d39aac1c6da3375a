"""Short wordings of single facts, shared by the text, the tables and the window."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from workstation.domain.finding import Verdict
from workstation.domain.image import ImageInfo, Modality, Patient, Side
from workstation.domain.report import Biopsy, Category, Lesion, Report, ReportImage, Signature
from workstation.domain.study import AnalysisState
from workstation.reports.lexicon import CATEGORIES, HALVES, QUADRANTS

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_UNREAD = {
    AnalysisState.FAILED: "the analysis failed",
    AnalysisState.NOT_ANALYSED: "not analysed",
    AnalysisState.NO_MODEL: "not analysed, as no model reads this image",
    AnalysisState.UNFAMILIAR: "unlike the model's training images, so its result is not reliable",
}


def day(when: date | None) -> str:
    return f"{when.day} {_MONTHS[when.month - 1]} {when.year}" if when else "date not recorded"


def signed(signature: Signature) -> str:
    return (
        f"{signature.reader}, {day(signature.time)} {signature.time:%H:%M} UTC{signature.time:%z}"
    )


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def names(patient: Patient) -> list[str]:
    """The name in each script that it is recorded in."""
    written = (replace(patient, name=group).display_name for group in patient.name.split("="))
    typed_equals_sign = patient.name.isascii() and "^" not in patient.name
    return list(filter(None, [patient.name] if typed_equals_sign else written))


def title(report: Report) -> str:
    kinds = " and ".join(kind.display_name.lower() for kind in report.modalities)
    return f"{kinds or 'breast imaging'} report".capitalize()


def image_labels(infos: Sequence[ImageInfo]) -> list[str]:
    """Images that would share a label are numbered."""
    plain = [_image_label(info) for info in infos]
    seen: Counter[str] = Counter()
    labels = []
    for label in plain:
        seen[label] += 1
        labels.append(f"{label} {seen[label]}" if plain.count(label) > 1 else label)
    return labels


def _image_label(info: ImageInfo) -> str:
    if info.side and info.view and info.modality in (Modality.MG, None):
        return f"{info.side}{info.view}"
    kind = info.view or (info.modality.display_name if info.modality else "Image")
    if info.side:
        return f"{'Right' if info.side == Side.RIGHT else 'Left'} {kind.lower()}"
    return kind if info.modality == Modality.HISTOLOGY else f"{kind} (side unknown)"


def image_state(image: ReportImage) -> str:
    """What the model did with an image, and what the reader did with its marks."""
    tally = [
        f"{len(found)} {verdict}"
        for verdict in (Verdict.ACCEPTED, Verdict.REJECTED, Verdict.UNDECIDED)
        if (found := image.with_verdict(verdict))
    ]
    if image.was_read_by_model:
        marked = any(finding.marked for finding in image.findings)
        return "; ".join(filter(None, ["" if marked else "the model marked nothing", *tally]))
    return "; ".join([why_unread(image), *tally])


def why_unread(image: ReportImage) -> str:
    return _UNREAD[image.state] + (f" ({image.remark.rstrip('.')})" if image.remark else "")


def assessment(category: Category) -> str:
    return f"BI-RADS {category}, {CATEGORIES[category][0]}"


def millimetres(length: float) -> str:
    return f"{round(length * 1000):g} µm" if length < 1 else f"{length:g} mm"


def size(lesion: Lesion) -> str:
    if lesion.details.size_mm:
        return millimetres(lesion.details.size_mm)
    if lesion.stated.size_mm == 0:
        return ""
    return f"{max(f.outline.diameter() for f in lesion.findings):.0f} pixels (no scale)"


def region(name: str) -> str:
    return name + (" quadrant" if name in QUADRANTS else " half" if name in HALVES else "")


def position(lesion: Lesion) -> str:
    details = lesion.details
    about = "" if lesion.stated.nipple_mm else "about "
    parts = [
        details.clock and f"{details.clock} o'clock",
        region(details.quadrant),
        details.depth and f"{details.depth} third",
        details.nipple_mm and f"{about}{details.nipple_mm:g} mm from the nipple",
    ]
    return ", ".join(part for part in parts if part)


def appearance(lesion: Lesion) -> str:
    """Such as "mass (shape oval, margin circumscribed)"."""
    terms = dict(lesion.details.descriptors)
    kind = terms.pop("kind", "region" if lesion.modality == Modality.HISTOLOGY else "lesion")
    listed = ", ".join(f"{name} {term}" for name, term in terms.items())
    return f"{kind} ({listed})" if listed else kind


def views(report: Report, lesion: Lesion) -> str:
    return ", ".join(dict.fromkeys(report.image(f.image_id).label for f in lesion.findings))


def change(lesion: Lesion) -> str:
    """The size against the earlier study's; empty for a lesion that is linked to none."""
    if lesion.earlier is None:
        return ""
    now, then, when = lesion.details.size_mm, lesion.earlier.size_mm, day(lesion.earlier.date)
    if not (now and then):
        return f"also seen on {when}; the sizes cannot be compared"
    if now == then:
        return f"{millimetres(now)}, unchanged since {when}"
    growth = f"{millimetres(round(abs(now - then), 3))} {'larger' if now > then else 'smaller'}"
    return f"{millimetres(now)}, {growth} than on {when} ({millimetres(then)})"


def biopsy(result: Biopsy) -> str:
    diagnosis = f", {result.diagnosis}" if result.diagnosis else ""
    return f"{result.method or 'biopsy'} of {day(result.date)}: {result.outcome}{diagnosis}"
