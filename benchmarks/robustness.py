"""Accuracy figures that `workstation evaluate` does not give.

    python -m benchmarks.robustness boxes SET      malignancy of the true boxes, as drawn outlines
    python -m benchmarks.robustness views SET      what agreement between CC and MLO adds
    python -m benchmarks.robustness scanners SET   the images as other scanners might give them

Fold "test" is used where the set has one.
"""

import argparse
from dataclasses import replace

import cv2
import numpy as np

from workstation.analysis.catalogue import Catalogue
from workstation.analysis.pipeline import analyse, classify_outline
from workstation.analysis.study import summarise
from workstation.domain.analysis import Label
from workstation.domain.errors import UnsupportedError
from workstation.domain.geometry import Outline
from workstation.domain.image import Modality, Picture, Side
from workstation.imaging.resample import resize
from workstation.training.datasets import TEST_FOLD, load_set
from workstation.training.defaults.callipers import paint_marks
from workstation.training.figures import Outcome, estimates, figures, judge
from workstation.training.pictures import picture_of, stated_modality

_MARGIN = 120


def boxes(cases, model):
    outcomes, turn = [], np.linspace(0, 2 * np.pi, 32, endpoint=False)
    for case in cases:
        picture = picture_of(case, model.card.modality)
        for box in (lesion for lesion in case.lesions if lesion.label):
            ring = [box.x + box.w * (1 + np.cos(turn)) / 2, box.y + box.h * (1 + np.sin(turn)) / 2]
            try:
                score = classify_outline(picture, model, Outline.of(np.transpose(ring))).malignancy
            except UnsupportedError:
                score = float(box.label != Label.MALIGNANT)  # no answer gets the worst score
            outcomes.append(Outcome(str(case.path), case.patient, box.label, "benign", score))
    print(f"{len(outcomes)} boxes: AUC {estimates(outcomes)['auc']}")


def views(cases, model):
    breasts, alone, together, scores = {}, [], [], []
    for case in cases:
        picture = picture_of(case, Modality.MG)
        info = replace(picture.info, side=Side(case.columns["side"]), view=case.columns["view"])
        result = replace(analyse(picture, model), evidence=None)
        breasts.setdefault((case.patient, info.side), []).append((case, info, result))
    for (patient, _), images in breasts.items():
        summary = summarise([(info, result) for _, info, result in images])
        for index, (case, _, result) in enumerate(images):
            raised = tuple(
                replace(each, score=summary.agreed.get((index, number), each.score))
                for number, each in enumerate(result.candidates)
            )
            alone.append(judge(case, result))
            together.append(judge(case, replace(result, candidates=raised)))
        if summary.score is not None:
            truth = max(case.label == Label.MALIGNANT for case, _, _ in images)
            scores.append(Outcome("", patient, "malignant" * truth, "benign", summary.score))
    _table({"each view alone": alone, "with agreement": together})
    print(f"{len(scores)} breasts: AUC {estimates(scores)['auc']}")


def scanners(cases, model):
    outcomes = {}
    for number, case in enumerate(cases):
        picture = picture_of(case, model.card.modality)
        for name, pixels in _variants(picture, case, np.random.default_rng(number)).items():
            shift = _MARGIN * (name == "wide margins")
            shape = tuple(side + 2 * shift for side in picture.info.shape)
            result = analyse(Picture(pixels, replace(picture.info, shape=shape)), model)
            moved = tuple(
                replace(
                    each,
                    point=tuple(np.subtract(each.point, shift)),
                    outline=Outline.of(each.outline.points - shift),
                )
                for each in result.candidates
            )
            outcomes.setdefault(name, []).append(judge(case, replace(result, candidates=moved)))
    _table(outcomes)


def _variants(picture, case, rng):
    pixels = picture.pixels
    variants = {
        "as published": pixels,
        "smaller pixels": resize(pixels, 1.7),
        "wide margins": cv2.copyMakeBorder(pixels, *[_MARGIN] * 4, cv2.BORDER_CONSTANT),
        "gamma 1.8": (255 * (pixels / 255) ** 1.8).round().astype(np.uint8),
    }
    if picture.info.modality is Modality.MG:
        variants["local contrast raised"] = cv2.createCLAHE(2.0).apply(pixels)
    else:
        variants["callipers and text"] = painted = pixels.copy()
        box = next(((each.x, each.y, each.w, each.h) for each in case.lesions), None)
        paint_marks(painted, box, rng)
    return variants


def _table(outcomes):
    names = ("answered", "auc", "sensitivity@0.5", "sensitivity@1", "false_marks_per_image", "dice")
    for variant, found in outcomes.items():
        values = figures(found)
        cells = [f"{name} {values[name]:.3f}" for name in names if name in values]
        if normal := [each.marked_strays for each in found if each.truth == Label.NORMAL]:
            cells.append(f"marks per normal image {np.mean(normal):.2f}")
        print(f"{variant:22} {', '.join(cells)}")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (boxes, views, scanners)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=checks)
    parser.add_argument("set")
    parser.add_argument("--model", help="in place of the modality's chosen model")
    args = parser.parse_args()
    cases = [case for case in load_set(args.set).cases if not case.duplicate]
    cases = [case for case in cases if case.fold == TEST_FOLD] or cases
    catalogue = Catalogue()
    chosen = catalogue.find(args.model) if args.model else None
    checks[args.check](cases, chosen or catalogue.for_modality(stated_modality(cases)))
