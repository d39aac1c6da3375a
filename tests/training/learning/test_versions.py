import subprocess
import sys

import pytest

from tests.records.fakes import add_study, analysis, candidate, square
from tests.training.learning.clinic import CARD, clinic, fill_database, install_base
from workstation.cli.main import main
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.records.database import Database
from workstation.records.findings import draw, load_finding, score_drawn
from workstation.records.studies import load_study
from workstation.training.learning import versions
from workstation.training.learning.examples import Examples


@pytest.fixture
def db(home):
    with Database(home) as database:
        yield database


@pytest.fixture
def catalogue(home, monkeypatch, tmp_path):
    return install_base(home, monkeypatch, tmp_path)


def in_use(catalogue):
    return catalogue.for_modality(Modality.MG).card.title


def test_learn_switch_and_switch_back(db, catalogue, capsys):
    fill_database(db, clinic(100))
    findings = load_study(db, 1).findings
    assert main(["learn"]) == 0
    assert "Add --switch" in capsys.readouterr().out
    assert in_use(catalogue) == "fake 1"

    assert main(["learn", "--switch"]) == 0
    assert in_use(catalogue) == "fake 1+local.1"
    assert load_study(db, 1).findings == findings
    assert main(["learn", "--switch"]) == 1  # nothing new to learn

    assert main(["learn", "--back"]) == 0
    assert in_use(catalogue) == "fake 1"
    assert main(["learn", "--back"]) == 1

    stale = versions.learn(db, catalogue, Modality.MG)
    assert versions.switch(catalogue, stale) == "fake 1+local.2"
    with pytest.raises(WorkstationError, match="no longer"):
        versions.switch(catalogue, stale)


def test_an_empty_database_gets_a_plain_refusal(catalogue, capsys):
    assert main(["learn"]) == 1
    assert "Too few decisions" in capsys.readouterr().err


def test_findings_of_any_version_count_but_only_in_the_same_space(db):
    made = clinic(3)
    fill_database(db, made, model="fake 1+local.7")
    with db.write() as sql:
        sql.execute("UPDATE findings SET score = 0.123")
        sql.execute("UPDATE findings SET embedding_name = 'other' WHERE id <= 4")
    assert sorted(Examples.stored(db, CARD).logits(CARD)) == sorted(made.logits(CARD)[4:])


@pytest.mark.parametrize("scored", [True, False])
def test_a_weak_candidate_under_a_drawn_lesion_is_that_lesion(db, scored):
    weak = [candidate(20, 20, 0.2), candidate(40, 20, 0.25), candidate(30, 70, 0.125)]
    (image,) = load_study(db, add_study(db, result=analysis(*weak))).images
    drawn, _ = draw(db, image.id, square(30, 20, half=18), "reader")
    if scored:
        score_drawn(db, load_finding(db, drawn), candidate(30, 20, 0.4), "fake 1", "fake-space")
    examples = Examples.stored(db, CARD)
    taught = dict(zip(examples.embedding[:, -1].tolist(), examples.accepted, strict=True))
    assert taught == {0.25: True, 0.125: False} and not examples.drawn.any()


def test_learning_needs_no_torch():
    modules = "workstation.training.learning.lesson, workstation.training.learning.export"
    check = f"import sys, {modules}; sys.exit(bool({{'torch', 'sklearn'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
