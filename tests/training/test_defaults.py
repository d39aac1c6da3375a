"""The recipes of the shipped models, on small generated sets."""

import cv2
import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the train extra")

import torch

from tests.training.sets import write_set
from workstation.analysis.model import Model
from workstation.analysis.pipeline import analyse
from workstation.analysis.runtime import Graph
from workstation.cli.main import main
from workstation.domain.image import Modality
from workstation.imaging.phantoms.histology import histology
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.training.datasets import load_set
from workstation.training.defaults import mammograms, us_lesion
from workstation.training.defaults.erasing import without_masses
from workstation.training.defaults.export import export_dense
from workstation.training.defaults.fields import FieldNetwork
from workstation.training.defaults.network import DenseNetwork
from workstation.training.defaults.samples import load_samples
from workstation.training.pictures import picture_of

QUICK = ["--set", "effort=0.0001", "--set", "pretrained=false"]
ONE_MEMBER = [*QUICK, "--set", "members=1"]


def write_mammograms(root):
    write_set(root, patients=4, folds=("0", "1"))
    lines = ["file,x,y,w,h,label"]
    for seed in range(4):
        made = mammogram("R", "CC", (416, 320), seed, mass=20)
        cv2.imwrite(str(root / f"images/{seed}.png"), (made.pixels >> 4).astype(np.uint8))
        (x, y), label = made.lesion, ("benign", "malignant")[seed % 2]
        lines.append(f"images/{seed}.png,{x - 21},{y - 21},42,42,{label}")
    (root / "lesions.csv").write_text("\n".join(lines))
    return root


def write_slides(root):
    write_set(root, patients=4, folds=("0", "1"))
    for seed in range(4):
        cv2.imwrite(str(root / f"images/{seed}.png"), histology((230, 350), seed).pixels[..., ::-1])
    return root


@pytest.mark.parametrize(
    ("recipe", "write", "settings"),
    [
        ("mg-mass", write_mammograms, ONE_MEMBER),
        ("us-lesion", lambda root: write_set(root, patients=4, folds=("0", "1")), ONE_MEMBER),
        ("histology", write_slides, QUICK),
    ],
)
def test_a_small_set_gives_a_model_that_reads(tmp_path, recipe, write, settings):
    labelled = write(tmp_path / "set")
    assert main(["train", recipe, str(labelled), "-o", str(tmp_path / "model"), *settings]) == 0
    model = Model(tmp_path / "model")
    result = analyse(picture_of(load_set(labelled).cases[0], model.card.modality), model)
    assert (result.status, result.model) == ("ok", f"{recipe} local")
    assert next(iter(model.card.figures.values()))["answered"][0] == 1


def test_a_lone_detector_gets_its_threshold_on_the_scores_that_it_gives(tmp_path, monkeypatch):
    answers = []
    monkeypatch.setattr(us_lesion, "_threshold", lambda given: answers.extend(given) or 0.5)
    labelled = write_set(tmp_path / "set", patients=4, folds=("0", "1"))
    main(["train", "us-lesion", str(labelled), "-o", str(tmp_path / "model"), *ONE_MEMBER])
    case, tuned_on = answers[0]
    given = analyse(picture_of(case, Modality.US), Model(tmp_path / "model"))
    assert given.candidates[0].score == pytest.approx(tuned_on.candidates[0].score, rel=0.01)


@pytest.mark.parametrize(
    ("make", "colours"),
    [
        (lambda: DenseNetwork("convnext_atto", 3, 8, False), 1),
        (lambda: DenseNetwork("convnext_tiny", 3, 8, False, stages=3), 1),
        (lambda: FieldNetwork(False), 3),
    ],
    ids=["convolutions", "products", "histology"],
)
def test_the_exported_network_agrees_with_pytorch(tmp_path, make, colours):
    torch.manual_seed(0)
    network, image = make().eval(), 60 * torch.randn(1, colours, 96, 160)
    for name, weights in network.named_parameters():
        # These start near zero, which would hide the quantised blocks and the head.
        if name.endswith(("gamma", "head.1.weight")):
            torch.nn.init.normal_(weights, std=0.3)
    export_dense(network, tmp_path / "graph.onnx", colours)
    (exported,) = Graph((tmp_path / "graph.onnx").read_bytes())(image.numpy())
    expected = network(image).detach().numpy()
    spread = expected[0, min(1, expected.shape[1] - 1)].std()
    assert np.abs(exported - expected).max() < 0.1 * spread


def test_targets_lie_on_the_mass_and_erasing_removes_it(tmp_path):
    samples = load_samples(load_set(write_mammograms(tmp_path / "set")).cases, Modality.MG)
    rng = np.random.default_rng(0)
    for crop in (each for _ in range(2) for each in mammograms.batch(samples, rng, 0)):
        inside = cv2.resize(crop.targets[0], crop.image.shape[::-1]) > 0.9
        assert not inside.any() or crop.image[inside].mean() > 1
    sample = samples[0]
    core, normal = sample.regions[0] > 200, without_masses(sample, rng)
    assert normal.tissue.grey[core].mean() < sample.tissue.grey[core].mean() - 30
    assert (normal.case.label, normal.regions) == ("normal", ())
