import json
from dataclasses import replace

import pytest

from workstation import paths
from workstation.analysis.card import CARD, write_card
from workstation.analysis.catalogue import Catalogue, copy_model, shipped
from workstation.analysis.model import Model
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality


@pytest.fixture
def folder(tmp_path):
    base, target = shipped(Modality.MG), tmp_path / "model"
    target.mkdir()
    copy_model(base, target)
    write_card(target, replace(base.card, version="ours"))
    return target


def edit(folder, **fields):
    (folder / CARD).write_text(json.dumps(json.loads((folder / CARD).read_text()) | fields))


def test_a_model_is_added_chosen_and_given_up(folder):
    catalogue, default = Catalogue(), shipped(Modality.MG).card.title
    catalogue.choose(Modality.MG, catalogue.add(folder).card.title)
    assert Catalogue().for_modality(Modality.MG).card.title == "mg-mass ours"
    catalogue.choose(Modality.MG, default)
    assert Catalogue().for_modality(Modality.MG).card.title == default
    with pytest.raises(WorkstationError, match="not for ultrasound"):
        catalogue.choose(Modality.US, default)


def test_a_title_names_one_model_only(folder):
    Catalogue().add(folder)
    edit(folder, threshold=0.9)
    with pytest.raises(WorkstationError, match="already called"):
        Catalogue().add(folder)


def test_changed_weights_are_refused(folder):
    with (folder / "detector-0.onnx").open("ab") as weights:
        weights.write(b"\0")
    with pytest.raises(WorkstationError, match="does not match its hash"):
        Catalogue().add(folder)
    assert len(Catalogue().models()) == len(Modality)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"files": {"../detector-0.onnx": "0"}}, "not a plain name"),
        ({"name": "../up"}, "not a plain name"),
        ({"format": 2}, "newer workstation"),
        ({"threshold": "high"}, "not a valid model card"),
        ({"detector": {"kind": "os:system"}}, "unknown stage"),
    ],
)
def test_a_bad_card_is_refused(folder, fields, message):
    edit(folder, **fields)
    with pytest.raises(WorkstationError, match=message):
        Model(folder).stages()


def test_a_link_out_of_the_folder_is_refused(folder):
    (folder / "detector-0.onnx").symlink_to(
        (folder / "detector-0.onnx").rename(folder.parent / "x")
    )
    with pytest.raises(WorkstationError, match="outside its folder"):
        Model(folder).stages()


def test_a_graph_cannot_read_weights_from_another_file(folder, monkeypatch):
    onnx = pytest.importorskip("onnx", reason="needs the train extra")
    graph = folder / "detector-0.onnx"
    onnx.save(onnx.load(graph), graph, save_as_external_data=True, location="weights.bin")
    write_card(folder, Model(folder).card)
    monkeypatch.chdir(folder)
    with pytest.raises(WorkstationError, match="cannot be loaded"):
        Model(folder).stages()


def test_shipped_models_are_small_and_never_saw_mias():
    weights = [*paths.RESOURCES.glob("models/*/*"), *paths.RESOURCES.glob("encoders/*")]
    assert sum(path.stat().st_size for path in weights) < 80e6
    for card in Catalogue().cards():
        assert card.figures and card.calibration and card.limits
        assert "mias" not in [source["name"] for source in card.data]
