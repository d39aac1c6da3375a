import json
import shutil
import sys
from types import SimpleNamespace

import cv2
import pytest

from tests.training.sets import write_set
from workstation.analysis.card import Card, Stage, read_card, write_card
from workstation.analysis.stages import DETECTORS, Maps
from workstation.cli.main import main
from workstation.domain.analysis import Analysis, Status
from workstation.domain.image import Modality
from workstation.training.datasets import load_set
from workstation.training.evaluation import cross_validate
from workstation.training.recipes import RECIPES, Options, Recipe


class BrightDiscs:
    """Finds the plain discs, which are the benign half of a set."""

    def __init__(self, *_):
        pass

    def detect(self, tissue):
        return Maps(cv2.blur((cv2.blur(tissue.grey, (31, 31)) > 200).astype("float32"), (9, 9)))


def write_model(folder, learned_from="discs"):
    folder.mkdir(exist_ok=True)
    data = ({"name": learned_from},)
    write_card(folder, Card("discs", "1", Modality.US, "spy", Stage("bright"), data=data))
    return str(folder)


@pytest.fixture
def discs(tmp_path, monkeypatch):
    monkeypatch.setitem(DETECTORS, "bright", "spy_recipe:BrightDiscs")
    monkeypatch.setitem(RECIPES, "spy", Recipe("spy_recipe", ""))
    recipe = SimpleNamespace(BrightDiscs=BrightDiscs, SETTINGS={"steps": 1}, __spec__=None)
    monkeypatch.setitem(sys.modules, "spy_recipe", recipe)
    return write_set(tmp_path / "discs")


@pytest.fixture
def folds(discs):
    """The training and held-out cases of each call to the recipe."""
    calls = []

    def predict(training, held_out, _options):
        calls.append((training, held_out))
        return [Analysis(Status.OK, label=case.label, score=0.5) for case in held_out]

    sys.modules["spy_recipe"].predict = predict
    return calls


def evaluate(capsys, *words):
    assert main(["evaluate", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_folds_part_patients_and_leave_the_test_fold_out(discs, folds):
    evaluation = cross_validate("spy", load_set(discs).cases, Options({}))
    assert [({c.fold for c in a}, {c.fold for c in b}) for a, b in folds] == [
        ({"1"}, {"0"}),
        ({"0"}, {"1"}),
    ]
    assert "sensitivity@1" not in evaluation.figures[""]


def test_a_copy_in_another_fold_is_not_trained_on(discs, folds):
    original = cv2.imread(str(discs / "images/0.png"))
    cv2.imwrite(str(discs / "images/2.png"), cv2.resize(original // 2, (200, 200)))
    evaluation = cross_validate("spy", load_set(discs).cases, Options({}), only="0")
    assert sorted(case.path.stem for case in folds[0][0]) == ["3", "8", "9"]
    assert evaluation.notes == ["Training images left out as copies of held-out images: 1"]


def test_a_split_by_image_lets_patients_leak_and_says_so(discs, folds, capsys):
    text = (discs / "images.csv").read_text().splitlines()
    rows = [line.split(",") for line in text[1:]]
    lines = [f"{file},of fold {fold},{label},{fold}" for file, _, label, fold in rows]
    (discs / "images.csv").write_text("\n".join([text[0], *lines]))
    result = evaluate(capsys, "spy", discs, "--split", "image")
    training, held_out = folds[0]
    assert {c.columns["group"] for c in training} & {c.columns["group"] for c in held_out}
    assert "leaks" in result["scope"]


def test_cross_validation_resumes_after_the_last_whole_fold(discs, folds):
    recipe = sys.modules["spy_recipe"]
    predict = recipe.predict

    def interrupted(*given):
        if folds:
            raise KeyboardInterrupt
        return predict(*given)

    recipe.predict = interrupted
    assert main(["evaluate", "spy", str(discs)]) == 130
    recipe.predict = predict
    assert main(["evaluate", "spy", str(discs)]) == 0
    assert [held_out[0].fold for _, held_out in folds] == ["0", "1"]


def test_a_recipe_without_predictions_is_trained_and_run(discs, capsys):
    sys.modules["spy_recipe"].train = lambda _cases, out, _options: write_model(out)
    assert evaluate(capsys, "spy", discs)["figures"]["marked_sensitivity"][0] == 0.5


def test_a_model_is_judged_on_the_test_fold_and_its_card_can_say_so(discs, tmp_path, capsys):
    result = evaluate(capsys, write_model(tmp_path / "m"), discs, "--write-card")
    assert result["size"] == "4 images of 4 patients"
    assert result["figures"]["marked_sensitivity"][0] == 0.5
    assert read_card(tmp_path / "m").figures == {"discs, fold test": result["figures"]}


def test_test_images_that_the_model_learned_from_are_not_scored(discs, tmp_path, capsys):
    shutil.copy(discs / "images/0.png", discs / "images/4.png")
    assert evaluate(capsys, write_model(tmp_path / "m"), discs)["size"].startswith("3 images")


def test_a_model_is_not_judged_on_its_own_training_set_by_default(discs, tmp_path, capsys):
    untested = write_set(tmp_path / "all" / "discs", 4, ("0", "1"))
    assert main(["evaluate", write_model(tmp_path / "m"), str(untested)]) == 1
    assert "Cross-validate its recipe" in capsys.readouterr().err
    stranger = write_model(tmp_path / "m", learned_from="others")
    assert evaluate(capsys, stranger, untested)["scope"] == "discs, all folds"


def test_the_page_holds_plots_and_errors_and_keeps_names_as_text(discs, tmp_path, capsys):
    pytest.importorskip("matplotlib", reason="needs the train extra")
    (discs / "images/4.png").write_text("damaged")
    renamed = discs.rename(tmp_path / "R&D's")
    model = write_model(tmp_path / "m")
    (tmp_path / "m" / "curves.jsonl").write_text('{"step": 1, "loss": 0.5}\n')
    result = evaluate(capsys, model, renamed, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert result["figures"]["answered"][0] == 0.75
    assert page.count("data:image/svg") == 5
    assert "data:image/jpeg" in page
    assert "R&amp;D" in page
    assert "R&D" not in page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--set", "step=2"], "No setting is named 'step'. The settings are: steps=1"),
        (["--set", "steps=many"], "'many' is no value for steps"),
        (["--fold", "9"], "No image is in fold '9'"),
        (["--ablation"], "has no ablation"),
    ],
)
def test_a_wrong_option_gets_a_message(discs, folds, capsys, words, message):
    assert main(["evaluate", "spy", str(discs), *words]) == 1
    assert message in capsys.readouterr().err


def test_without_the_train_extra_the_message_has_the_install_line(discs, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(RECIPES, "spy", Recipe("torch", ""))
    assert main(["train", "spy", str(discs), "-o", str(discs / "model")]) == 1
    assert 'pip install ".[train]"' in capsys.readouterr().err
