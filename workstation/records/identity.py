"""When two identities are one person. In doubt they are two, and the reader can merge them."""

import re
import unicodedata
from dataclasses import fields, replace

from workstation.domain.image import Patient

# What anonymisers and hurried operators write in place of a name or an id.
_PLACEHOLDER = re.compile(
    r"anon|anonymous|anonymi[sz]ed|unknown|unidentified|none|null|removed|de-?identified"
    r"|patient|name|noname|noid|n/a|0+|x{3,}|[\W_]+"
)


def fold(text: str) -> str:
    """For searching: without case, accents or DICOM's name separators."""
    letters = unicodedata.normalize("NFKD", re.sub(r"[\^=,]", " ", text).casefold())
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())


def id_key(patient: Patient) -> str:
    return "" if _is_placeholder(patient.patient_id) else patient.patient_id.strip()


def name_key(patient: Patient) -> str:
    if _is_placeholder(patient.name):
        return ""
    spelling = next(group for group in patient.name.split("=") if group.strip("^ "))
    return " ".join(
        re.split(r"[\^,\s]+", unicodedata.normalize("NFC", spelling).casefold())
    ).strip()


def is_identified(patient: Patient) -> bool:
    return bool(id_key(patient) or name_key(patient))


def conflict(one: Patient, other: Patient) -> bool:
    """Both state something, and differently."""
    return any(a and b and a != b for a, b in zip(_facts(one), _facts(other), strict=True))


def same_person(one: Patient, other: Patient) -> bool:
    return (
        bool(id_key(one))
        and (id_key(one), name_key(one)) == (id_key(other), name_key(other))
        and not conflict(one, other)
    )


def completed(patient: Patient, other: Patient) -> Patient:
    """`patient`, with its gaps filled from `other`."""
    gaps = {field.name for field in fields(Patient) if not getattr(patient, field.name)}
    gaps |= {"patient_id"} if id_key(other) and not id_key(patient) else set()
    gaps |= {"name"} if name_key(other) and not name_key(patient) else set()
    return replace(patient, **{name: getattr(other, name) for name in gaps})


def _facts(patient: Patient) -> tuple[object, ...]:
    sex = patient.sex if patient.sex in ("F", "M") else ""
    return id_key(patient), name_key(patient), patient.birth_date, sex, patient.issuer


def _is_placeholder(text: str) -> bool:
    return all(_PLACEHOLDER.fullmatch(word) for word in fold(text).split())
