"""Who published each set, and on what terms."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from workstation.training.datasets import Case

_PUBLIC = {
    "cbis-mass": ("CBIS-DDSM: Lee et al., Scientific Data 4:170177 (2017)", "CC BY"),
    "mias": ("mini-MIAS: Suckling et al. (1994)", "Research use only"),
    "busi": (
        "BUSI: Al-Dhabyani et al., Data in Brief 28:104863 (2020). Duplicate groups: "
        "Pawlowska et al., doi:10.1016/j.dib.2023.109247",
        "Listed as CC0 by third parties",
    ),
    "breast-usg": ("BrEaST: Pawlowska et al., doi:10.1038/s41597-024-02984-z", "CC BY 4.0"),
    "breakhis": (
        "BreakHis: Spanhol et al., IEEE TBME 63(7):1455 (2016)",
        "Listed as CC BY 4.0 by third parties; possibly non-commercial",
    ),
}


@dataclass(frozen=True)
class Credit:
    name: str
    credit: str
    licence: str
    images: int


def credits_for(cases: Iterable[Case]) -> list[Credit]:
    """One for each set among the cases. A set is known by its name."""
    return [
        Credit(name, *_PUBLIC.get(name.lower(), ("Local data", "Not stated")), images)
        for name, images in Counter(case.source for case in cases).items()
    ]
