"""The recipe `histology`: a linear head on the texture of the frozen encoder's patches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workstation.analysis import tiles
from workstation.analysis.card import Card, Stage
from workstation.analysis.encoder import overview
from workstation.domain.image import Modality
from workstation.training.cache import remembered, stamp
from workstation.training.defaults.samples import Sample
from workstation.training.defaults.stains import remagnified, restained
from workstation.training.recipes import Options

SETTINGS = {"version": "local", "restained": 0.2}

_CARD = Card(
    "histology",
    "",
    Modality.HISTOLOGY,
    "histology",
    Stage("tiles"),
    Stage("slide"),
    summary="Scores fields of H&E-stained breast tissue as benign or malignant.",
    limits=(
        "Tells benign from malignant tumours on H&E only. It does not grade, and knows no normal "
        "tissue or carcinoma in situ. It learned from one laboratory and partly relies on its stain."
    ),
)
_FAMILIAR = (0.85, 0.79)


@dataclass(frozen=True, eq=False)
class _Views:
    """The textures of an image's tiles: as it is, at another magnification, in another stain."""

    plain: np.ndarray
    zoomed: np.ndarray
    restained: np.ndarray
    overview: np.ndarray


def _views(samples: Sequence[Sample], options: Options) -> list[_Views]:
    def textures(pixels: np.ndarray) -> np.ndarray:
        return np.array([tiles.texture(cells) for _, cells in tiles.tiles(pixels)])

    def view(index: int) -> _Views:
        tissue, rng = samples[index].tissue, np.random.default_rng([options.seed, index])
        stained = restained(tissue.pixels, samples[rng.integers(len(samples))].tissue.pixels)
        varied = (tissue.pixels, remagnified(tissue.pixels, rng), remagnified(stained, rng))
        plain, zoomed, other = map(textures, varied)
        return _Views(plain, zoomed, other, overview(tissue))

    return remembered(
        "tiles",
        range(len(samples)),
        lambda index: stamp(samples[index].case.path),
        lambda batch: [*map(view, batch)],
        folder=options.work,
    )
