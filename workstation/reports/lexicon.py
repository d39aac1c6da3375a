"""The terms that a reader chooses from. They follow BI-RADS; the explanations are our own."""

from collections.abc import Mapping

from workstation.domain.image import Modality, Side
from workstation.domain.report import Category

Terms = Mapping[str, tuple[str, ...]]

BREASTS = {Side.RIGHT: "Right breast", Side.LEFT: "Left breast", None: "Side not recorded"}
INDICATIONS = (
    "Screening",
    "Recall from screening",
    "Palpable lump",
    "Breast pain",
    "Nipple discharge",
    "Follow-up of a probably benign finding",
    "Follow-up after breast cancer",
)
COMPOSITIONS = {
    "a": "almost entirely fatty",
    "b": "scattered fibroglandular tissue",
    "c": "heterogeneously dense, which can hide a small mass",
    "d": "extremely dense, which makes mammography less sensitive",
}

_BIOPSY = "Tissue diagnosis by biopsy."
_ROUTINE = "Routine screening."
# The meaning of each category, and the management that goes with it.
CATEGORIES = {
    Category.INCOMPLETE: ("incomplete", "More imaging, or comparison with earlier studies."),
    Category.NEGATIVE: ("negative", _ROUTINE),
    Category.BENIGN: ("benign", _ROUTINE),
    Category.PROBABLY_BENIGN: (
        "probably benign (chance of malignancy up to 2%)",
        "Follow-up imaging in six months.",
    ),
    Category.SUSPICIOUS: ("suspicious (chance of malignancy over 2%, under 95%)", _BIOPSY),
    Category.LOW_SUSPICION: ("low suspicion (chance of malignancy over 2%, up to 10%)", _BIOPSY),
    Category.MODERATE_SUSPICION: (
        "moderate suspicion (chance of malignancy over 10%, up to 50%)",
        _BIOPSY,
    ),
    Category.HIGH_SUSPICION: ("high suspicion (chance of malignancy over 50%, under 95%)", _BIOPSY),
    Category.HIGHLY_SUGGESTIVE: ("highly suggestive of malignancy (95% or more)", _BIOPSY),
    Category.PROVEN: ("malignancy proven by biopsy", "Treatment as planned by the breast team."),
}

QUADRANTS = ("upper outer", "upper inner", "lower outer", "lower inner")
HALVES = ("upper", "lower", "outer", "inner")
REGIONS = (*QUADRANTS, *HALVES, "central", "retroareolar", "axillary tail")
DEPTHS = ("anterior", "middle", "posterior")
BIOPSY_METHODS = ("core biopsy", "vacuum-assisted biopsy", "fine-needle aspiration", "excision")

_SHAPES = ("oval", "round", "irregular")
_ASSOCIATED = (
    "skin thickening",
    "skin retraction",
    "nipple retraction",
    "architectural distortion",
    "axillary adenopathy",
)
DESCRIPTORS: Mapping[Modality | None, Terms] = {
    Modality.MG: {
        "kind": (
            "mass",
            "calcifications",
            "architectural distortion",
            "asymmetry",
            "focal asymmetry",
            "global asymmetry",
            "developing asymmetry",
            "intramammary lymph node",
            "skin lesion",
            "solitary dilated duct",
        ),
        "shape": _SHAPES,
        "margin": ("circumscribed", "obscured", "microlobulated", "indistinct", "spiculated"),
        "density": ("high", "equal", "low", "fat-containing"),
        "calcifications": (
            "typically benign",
            "amorphous",
            "coarse heterogeneous",
            "fine pleomorphic",
            "fine linear or branching",
        ),
        "distribution": ("diffuse", "regional", "grouped", "linear", "segmental"),
        "associated": (*_ASSOCIATED, "trabecular thickening"),
    },
    Modality.US: {
        "kind": (
            "mass",
            "simple cyst",
            "complicated cyst",
            "clustered microcysts",
            "lymph node",
            "fluid collection",
            "fat necrosis",
        ),
        "shape": _SHAPES,
        "orientation": ("parallel", "not parallel"),
        "margin": ("circumscribed", "indistinct", "angular", "microlobulated", "spiculated"),
        "echo pattern": (
            "anechoic",
            "hypoechoic",
            "isoechoic",
            "hyperechoic",
            "heterogeneous",
            "complex cystic and solid",
        ),
        "posterior features": ("none", "enhancement", "shadowing", "combined"),
        "calcifications": ("in the mass", "outside the mass", "intraductal"),
        "vascularity": ("absent", "internal", "in the rim"),
        "associated": (*_ASSOCIATED, "duct changes", "oedema"),
    },
    Modality.HISTOLOGY: {
        "kind": ("benign change", "atypia", "carcinoma in situ", "invasive carcinoma", "necrosis"),
    },
    None: {},
}
SUSPICIOUS_TERMS = frozenset(
    {
        *("irregular", "microlobulated", "indistinct", "angular", "spiculated", "not parallel"),
        *("amorphous", "coarse heterogeneous", "fine pleomorphic", "fine linear or branching"),
        *("developing asymmetry", "complex cystic and solid"),
    }
)

MALIGNANT_DIAGNOSES = ("carcinoma in situ", "invasive carcinoma", "other malignancy")
MALIGNANT_TYPES = (
    "ductal, no special type",
    "lobular",
    "mucinous",
    "papillary carcinoma",
    "tubular carcinoma",
    "metaplastic",
)
BENIGN_TYPES = ("fibroadenoma", "adenosis", "tubular adenoma", "fibrocystic change")
_RECEPTOR = ("positive", "low positive", "negative", "pending")
PATHOLOGY: Terms = {
    "Specimen": (*BIOPSY_METHODS, "mastectomy"),
    "Diagnosis": ("inadequate", "normal tissue", "benign", "atypical", *MALIGNANT_DIAGNOSES),
    "Type": (*MALIGNANT_TYPES, *BENIGN_TYPES, "papilloma", "phyllodes tumour"),
    "Grade": ("1", "2", "3"),
    "Lymphovascular invasion": ("not seen", "present", "uncertain"),
    "Margins": ("clear", "close", "involved", "not assessable"),
    "ER": _RECEPTOR,
    "PR": _RECEPTOR,
    "HER2": ("negative (0)", "negative (1+)", "equivocal (2+)", "positive (3+)", "pending"),
    "Ki-67": ("5% or less", "6% to 29%", "30% or more", "pending"),
}


def known_terms(modality: Modality | None, descriptors: Mapping[str, str]) -> dict[str, str]:
    """Those that the modality's lexicon has, in its order."""
    lexicon = DESCRIPTORS[modality]
    return {name: descriptors[name] for name in lexicon if descriptors.get(name) in lexicon[name]}


def region_of(clock: int, side: Side) -> str:
    """The quadrant of a clock position, or the half where it lies between two."""
    height = "" if clock in (3, 9) else "lower" if 3 < clock < 9 else "upper"
    width = "" if clock in (6, 12) else "outer" if (clock < 6) == (side == Side.LEFT) else "inner"
    return f"{height} {width}".strip()


def agree(clock: int, region: str, side: Side) -> bool:
    """Whether a clock position can lie in a region."""
    words = {
        *region_of(clock, side).split(),
        *region.replace("axillary tail", "upper outer").split(),
    }
    return not ({"upper", "lower"} <= words or {"outer", "inner"} <= words)
