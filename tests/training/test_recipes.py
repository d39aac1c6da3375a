import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the train extra")

import torch

from tests.training.sets import write_set
from workstation.analysis import catalogue
from workstation.analysis.model import Model
from workstation.analysis.pipeline import analyse
from workstation.analysis.runtime import Graph
from workstation.analysis.segments import segment
from workstation.cli.main import main
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.training.curves import read_curves
from workstation.training.datasets import load_set
from workstation.training.pictures import picture_of
from workstation.training.published import ascix, hybrid, networks, residual, rmd
from workstation.training.published.export import estimator_graph
from workstation.training.published.learner import standardised
from workstation.training.published.refinement import refine
from workstation.training.recipes import Options

SMALL = {
    "ascix": ["epochs=3"],
    "rmd": ["features=sift,tiny", "keep=10"],
    "hybrid": ["features=tiny,hog", "keep=10"],
    "residual-cnn": ["epochs=2", "width=4", "scale=0.1", "crop=32"],
}


def tiny_network(_pretrained):
    torch.manual_seed(0)
    nn = torch.nn
    return nn.Sequential(nn.Conv2d(3, 6, 16, 16), nn.ReLU(), nn.AdaptiveMaxPool2d(1), nn.Flatten())


def train(recipe, labelled, out):
    settings = [word for setting in SMALL[recipe] for word in ("--set", setting)]
    return main(["train", recipe, str(labelled), "-o", str(out), "--modality", "us", *settings])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A set, and a model of each recipe. The ascix model stands in for the shipped detector."""
    folder = tmp_path_factory.mktemp("recipes")
    write_set(folder / "discs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKSTATION_CACHE", str(folder / "cache"))
        patch.setitem(networks.NETWORKS, "tiny", tiny_network)
        patch.setattr(catalogue, "SHIPPED", folder)
        patch.setitem(catalogue.DEFAULTS, Modality.US, "ascix")
        for recipe in SMALL:
            assert train(recipe, folder / "discs", folder / recipe) == 0
        yield folder


def parts(folder):
    cases = load_set(folder / "discs").cases
    return [c for c in cases if c.fold != "test"], [c for c in cases if c.fold == "test"]


@pytest.mark.parametrize("recipe", SMALL)
def test_a_recipe_yields_a_model_with_a_heat_map_by_segment(folder, recipe):
    model = Model(folder / recipe)
    analysis = analyse(picture_of(parts(folder)[1][0], Modality.US), model)
    assert (analysis.status, model.card.data[0]["images"]) == ("ok", 8)
    assert analysis.candidates[0].malignancy is not None
    assert len(np.unique(segment(analysis.evidence).scores)) > 2


def test_the_models_run_without_the_training_libraries(folder):
    script = f"""
import sys
from pathlib import Path
sys.modules.update(dict.fromkeys(["torch", "sklearn", "xgboost", "onnx"]))
from workstation.analysis import catalogue, pipeline
from workstation.imaging.files import load_picture
catalogue.SHIPPED, catalogue.DEFAULTS["us"] = Path(), "ascix"
for name in {[*SMALL]}:
    picture = load_picture(Path("discs/images/0.png"))
    print(pipeline.analyse(picture, catalogue.load(Path(name))).status)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True)
    assert result.stdout.split() == [b"ok"] * 4, result.stderr.decode()


@pytest.mark.parametrize("module", [hybrid, residual])
def test_a_saved_model_answers_as_the_fitted_one_did(folder, module, tmp_path):
    model = Model(folder / ("hybrid" if module is hybrid else "residual-cnn"))
    training, test = parts(folder)
    fitted = module.predict(
        training, test, Options(model.card.training, Modality.US, work=tmp_path)
    )
    saved = [analyse(picture_of(case, Modality.US), model) for case in test]
    assert [a.score for a in saved] == pytest.approx([a.score for a in fitted], abs=1e-4)
    assert [a.label for a in saved] == [a.label for a in fitted]


def test_rmd_tells_a_found_lesion_s_kind(folder):
    for case in parts(folder)[1]:
        found = analyse(picture_of(case, Modality.US), Model(folder / "rmd")).candidates[0]
        assert (found.malignancy > 0.5) == (case.label == "malignant")


def test_an_exported_backbone_agrees_with_pytorch(monkeypatch):
    build = networks.NETWORKS["mobilenetv2"]
    network = build(False)
    for layer in network.modules():  # untrained, it would otherwise give all but zeros
        layer.momentum = 1.0
    monkeypatch.setitem(networks.NETWORKS, "untrained", lambda _: network)
    patches = np.random.default_rng(0).integers(0, 255, (2, 224, 224, 3), np.uint8)
    with torch.no_grad():
        networks.load_network("untrained").train()(torch.from_numpy(patches))
        original = networks.load_network("untrained")(torch.from_numpy(patches)).numpy()
    assert original.std() > 0.01
    np.testing.assert_allclose(networks.network_features("untrained", patches), original, atol=1e-3)


def test_an_exported_ascix_network_agrees_with_scikit_learn(tmp_path):
    samples = np.random.default_rng(0).random((100, 3), np.float32)
    options = Options({"hidden": 4, "epochs": 2}, work=tmp_path)
    network = ascix.fit_network(samples, samples[:, 0] > 0.5, "interest", options)
    exported = Graph(estimator_graph(network).SerializeToString())(samples)[-1]
    np.testing.assert_allclose(exported.ravel(), network.predict(samples), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "length"),
    {"alexnet": 4096, "vgg16": 4096, "densenet161": 2208, "resnet50": 2048}.items(),
)
def test_each_network_ends_at_the_published_layer(name, length):
    with torch.device("meta"):
        assert networks.NETWORKS[name](False).eval()(torch.zeros(1, 3, 224, 224)).shape[1] == length


def test_missing_weights_are_an_error_and_never_random(monkeypatch):
    def offline(*_, **__):
        raise OSError("no connection")

    monkeypatch.setattr(networks.timm, "create_model", offline)
    with pytest.raises(WorkstationError, match="weights of densenet161 could not be loaded"):
        networks.network_features("densenet161", np.zeros((1, 224, 224, 3), np.uint8))


def test_a_residual_block_adds_to_its_input():
    block, x = residual.Block(2).eval(), torch.rand(1, 2, 8, 8)
    torch.nn.init.zeros_(block.g[-1][1].weight)
    assert torch.equal(block(x), x)


def test_interrupted_training_resumes_to_the_same_model(folder, tmp_path, monkeypatch):
    epochs, run_epoch = [], residual._Training._epoch

    def interrupted_once(self, epoch, total):
        epochs.append(epoch)
        if epochs == [0, 1]:
            raise KeyboardInterrupt
        return run_epoch(self, epoch, total)

    monkeypatch.setattr(residual._Training, "_epoch", interrupted_once)
    out = tmp_path / "model"
    assert (train("residual-cnn", folder / "discs", out), out.exists()) == (130, False)
    assert train("residual-cnn", folder / "discs", out) == 0
    assert epochs == [0, 1, 1]
    assert Model(out).card == Model(folder / "residual-cnn").card
    assert [*read_curves(out)["validation_loss"]] == [1, 2]


def test_training_never_opens_the_test_fold(folder, tmp_path):
    shutil.copytree(folder / "discs", tmp_path / "discs")
    for case in parts(tmp_path)[1]:
        case.path.unlink()
    assert train("hybrid", tmp_path / "discs", tmp_path / "model") == 0
    assert Model(tmp_path / "model").card == Model(folder / "hybrid").card


def test_training_leaves_a_full_folder_alone(folder, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["train", "ascix", str(folder / "discs"), "-o", str(tmp_path), "--replace"]) == 1
    assert "is not empty" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("recipe", SMALL)
def test_one_image_of_each_class_is_enough_to_train(folder, recipe, tmp_path):
    assert train(recipe, write_set(tmp_path / "two", patients=2), tmp_path / "model") == 0
    Model(tmp_path / "model").stages()


@pytest.mark.parametrize("recipe", ["rmd", "hybrid"])
def test_shuffled_labels_come_out_at_chance(folder, recipe, tmp_path, capsys):
    """Thousands of features on 60 images: any selection outside the fold would score near 1."""
    for name, shuffled in (("true", False), ("shuffled", True)):
        labelled = write_set(tmp_path / name, 60, ("0", "1", "2"), shuffled)
        settings = ["--set", "features=hog,lbp", "--set", "keep=20", "--modality", "us"]
        assert main(["evaluate", recipe, str(labelled), "--json", *settings]) == 0
    true, shuffled = (json.loads(o)["figures"]["auc"] for o in capsys.readouterr().out.splitlines())
    assert true[0] > 0.9
    assert shuffled[1] < 0.5 < shuffled[2]


def test_refinement_keeps_only_what_the_target_s_classifiers_get_right():
    random = np.random.default_rng(0)
    labels = np.arange(40) % 2
    target, source = (random.normal(size=(40, 2)) + 9 * labels[:, None] for _ in range(2))
    wrong = np.arange(40) < 7
    kept = refine(target, labels, [*map(str, range(40))], source, labels ^ wrong, standardised, 0)
    assert kept.tolist() == (~wrong).tolist()


def test_the_ablation_covers_every_stage_and_classifier(folder, tmp_path):
    source = write_set(tmp_path / "other", 4, first_seed=100)
    settings = rmd.SETTINGS | {"features": "gist,lbp", "source": str(source)}
    variants = rmd.ablate(*parts(folder), Options(settings, Modality.US))
    assert {name.split(" / ")[0] for name in variants} == {"raw", "M", "MD", "RMD"}
    assert len(variants) == 4 * 9


def test_a_source_lends_nothing_that_is_held_out_or_in_its_test_fold(folder, tmp_path):
    options = Options(
        rmd.SETTINGS | {"features": "gist,lbp", "source": str(folder / "discs")}, Modality.US
    )
    with pytest.raises(WorkstationError, match="nothing to lend"):
        rmd.predict(*parts(folder), options)
    source = write_set(tmp_path / "other", 4, ("test",), first_seed=100)
    options = replace(options, settings=options.settings | {"source": str(source)})
    with pytest.raises(WorkstationError, match="nothing to lend"):
        rmd.train(parts(folder)[0], tmp_path, options)
