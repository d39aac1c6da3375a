"""An evaluation as one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import cv2
import jinja2
import numpy as np
from matplotlib.figure import Figure

from workstation import NOTICE
from workstation.domain.errors import WorkstationError
from workstation.imaging.files import load_picture
from workstation.training.evaluation import Evaluation
from workstation.training.figures import MISSED, Outcome
from workstation.training.plots import plots
from workstation.training.summary import tables

_ERRORS = 8
_THUMBNAIL = 360
_TRUTH_COLOUR, _MARK_COLOUR = (60, 220, 110), (255, 80, 80)


def write_page(evaluation: Evaluation, path: Path) -> None:
    """An ablation gets only its tables: its many variants would bury the plots."""
    outcomes, *others = evaluation.variants.values()
    drawn = {} if others else plots(outcomes, evaluation.curves)
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        evaluation=evaluation,
        notice=NOTICE,
        tables=tables(evaluation),
        plots={title: _svg(plot) for title, plot in drawn.items() if not isinstance(plot, str)},
        absent={title: why for title, why in drawn.items() if isinstance(why, str)},
        errors={
            title: [(Path(o.file).name, o, _thumbnail(o)) for o in worst[:_ERRORS]]
            for title, worst in ({} if others else _errors(outcomes)).items()
            if worst
        },
    )
    path.write_text(page, encoding="utf-8")


def _errors(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    """The errors of each kind, the most confident first."""
    rising = sorted(outcomes, key=lambda o: o.score)
    missed = [o for o in outcomes if not all(o.marked_hits)]
    marked = [o for o in outcomes if o.marked_strays]
    return {
        "Cancers called something else": [o for o in rising if o.truth == "malignant" != o.label],
        "Wrongly called malignant": [o for o in rising[::-1] if o.label == "malignant" != o.truth],
        "Lesions not marked": sorted(missed, key=lambda o: min(o.hits, default=MISSED)),
        "False marks": sorted(marked, key=lambda o: -max(o.strays)),
    }


def _thumbnail(outcome: Outcome) -> str:
    try:
        picture = load_picture(Path(outcome.file))
    except WorkstationError:
        return ""
    scale = _THUMBNAIL / max(picture.info.shape)
    size = [max(1, round(side * scale)) for side in picture.info.shape[::-1]]
    pixels = np.atleast_3d(cv2.resize(picture.pixels, size, interpolation=cv2.INTER_AREA))
    pixels = pixels.repeat(3 // pixels.shape[2], axis=2)
    boxes = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in outcome.boxes]
    for rings, colour in ((boxes, _TRUTH_COLOUR), (outcome.marks, _MARK_COLOUR)):
        points = [np.round(np.multiply(ring, scale)).astype(np.int32) for ring in rings]
        cv2.polylines(pixels, points, True, colour, 2, cv2.LINE_AA)
    hung = picture.info.hanging.apply(pixels)[..., ::-1].copy()
    return _address("jpeg", cv2.imencode(".jpg", hung)[1].tobytes())


def _svg(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return _address("svg+xml", buffer.getvalue())


def _address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
