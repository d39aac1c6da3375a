"""The view of a mammogram, from its code or from View Position."""

import re
from collections.abc import Mapping

from pydicom.dataset import Dataset

from workstation.imaging.dicom.dataset import items, text

# PS3.16 CID 4014 and 4015: the SNOMED CT code, then the SNOMED-RT codes that older files carry.
VIEW_CODES = {
    "CC": ("399162004", "R-10242"),
    "MLO": ("399368009", "R-10226"),
    "ML": ("399260004", "R-10224"),
    "LM": ("399352003", "R-10228"),
    "LMO": ("399099002", "R-10230"),
    "FB": ("399196006", "R-10244"),
    "SIO": ("399188001", "R-102D0"),
    "ISO": ("441555000", "R-40AAA"),
    "XCC": ("399265009", "R-102CF"),
    "XCCL": ("399192008", "R-1024A", "Y-X1770"),
    "XCCM": ("399101009", "R-1024B", "Y-X1771"),
    "SPECIMEN": ("127457009", "G-8310"),
}
_MODIFIER_CODES = {
    "MAG": ("399163009", "R-102D6"),
    "SPOT": ("399055006", "R-102D7"),
    "ID": ("399209000", "R-102D5"),
    "CV": ("399161006", "R-102D2"),
    "AT": ("399011000", "R-102D1"),
    "RL": ("399197002", "R-102D3"),
    "RM": ("399226006", "R-102D4"),
    "TAN": ("399110001", "R-102C2"),
}
_MEANINGS = {"craniocaudal": "CC", "mediolateraloblique": "MLO", "mediolateral": "ML"}


def view(header: Dataset) -> str:
    return _name(items(header, "ViewCodeSequence"), VIEW_CODES) or _position(header)[1]


def modifiers(header: Dataset) -> str:
    """Such as "MAG SPOT"."""
    coded = items(header, "ViewCodeSequence")
    found = (item for code in coded for item in items(code, "ViewModifierCodeSequence"))
    return " ".join(filter(None, (_name([item], _MODIFIER_CODES) for item in found)))


def side_letter(header: Dataset) -> str:
    """Some writers put the side in View Position, as in "RCC"."""
    return _position(header)[0]


def _position(header: Dataset) -> tuple[str, str]:
    stated = text(header, "ViewPosition").upper()
    if stated in VIEW_CODES:  # LM and LMO are views, not sides
        return "", stated
    sided = re.fullmatch(rf"([RL])[ _-]?({'|'.join(VIEW_CODES)})", stated)
    return (sided[1], sided[2]) if sided else ("", stated if stated.isalpha() else "")


def _name(coded: list[Dataset], table: Mapping[str, tuple[str, ...]]) -> str:
    for item in coded:
        for name, codes in table.items():
            if text(item, "CodeValue") in codes:
                return name
        if name := _MEANINGS.get(re.sub("[^a-z]", "", text(item, "CodeMeaning").lower()), ""):
            return name
    return ""
