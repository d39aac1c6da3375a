import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from workstation.analysis.card import Card, Stage, write_card
from workstation.analysis.catalogue import Catalogue
from workstation.analysis.stages import DETECTORS
from workstation.cli.main import main
from workstation.domain.image import Modality
from workstation.ui.models.page import ModelsPage

WAIT_MS = 30_000


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setitem(DETECTORS, "inert", "builtins:slice")
    figures = {"ours, fold test": {"auc": [0.8, 0.7, 0.9]}}
    card = Card(
        "mine", "2", Modality.US, "rmd", Stage("inert"), None, "<b>Bold</b>", figures=figures
    )
    write_card(tmp_path, card)
    return tmp_path


@pytest.fixture
def page(qtbot, context):
    page = ModelsPage(context)
    qtbot.addWidget(page)
    page.show()
    return page


def test_a_folder_is_added_shown_and_chosen(qtbot, page, context, folder):
    with qtbot.waitSignal(context.models_changed, timeout=WAIT_MS):
        page.add_folder(folder)
    qtbot.waitUntil(page.use_button.isEnabled, timeout=WAIT_MS)
    labels = {label.text(): label for label in page.card.widget().findChildren(QLabel)}
    assert {"mine 2", "0.80 (0.70 to 0.90)"} <= labels.keys()
    assert labels["<b>Bold</b>"].textFormat() == Qt.TextFormat.PlainText

    page.use_button.click()
    qtbot.waitUntil(lambda: page.list.currentItem().text(3) == "In use", timeout=WAIT_MS)
    assert Catalogue().for_modality(Modality.US).card.title == "mine 2"
    assert not page.use_button.isEnabled()


def test_a_folder_that_is_no_model_gets_a_message(qtbot, page, context, tmp_path):
    page.add_folder(tmp_path)
    qtbot.waitUntil(lambda: bool(context.messages), timeout=WAIT_MS)
    assert context.messages == [(f"{tmp_path} is not a model folder: it has no card.json", "error")]


def test_the_command_does_the_same(folder, capsys):
    assert main(["models", "add", str(folder)]) == main(["models", "use", "mine"]) == 0
    assert main(["models", "show", "mine 2"]) == 0
    assert "0.80 (0.70 to 0.90)" in capsys.readouterr().out
    assert main(["models", "--json"]) == 0
    cards = map(json.loads, capsys.readouterr().out.splitlines())
    assert [c["name"] for c in cards if c["in_use"] and c["modality"] == "us"] == ["mine"]
