"""A generated hospital whose false marks share a trait that the base model never learned."""

import numpy as np

from tests.records.fakes import add_study, analysis, candidate
from workstation.analysis.card import Card, Stage, write_card
from workstation.analysis.catalogue import Catalogue
from workstation.analysis.scores import sigmoid
from workstation.domain.finding import Verdict
from workstation.domain.image import Modality, Patient
from workstation.records.findings import decide
from workstation.records.studies import load_study
from workstation.training.learning.examples import Examples

CARD = Card("fake", "1", Modality.MG, "none", Stage("stub"), embedding="fake-space")


def clinic(patients=150, width=48, seed=0):
    """Four candidates a patient. Marks are decided, and weak candidates passed over."""
    random = np.random.default_rng(seed)
    count = 4 * patients
    lesion, cancer = random.random(count) < 0.3, random.random(count) < 0.5
    embedding = random.normal(size=(count, width))
    embedding[:, :8] += 1.2 * lesion[:, None]
    embedding[:, 8:16] += 1.2 * cancer[:, None]
    embedding[:, -2] = random.normal(0.3 + 1.2 * lesion, 1) / 4
    embedding[:, -1] = random.normal(0.5 * cancer, 1) / 4
    marked = embedding[:, -2] >= 0
    return Examples(
        patient=np.arange(count) // 4,
        embedding=embedding.astype(np.float32),
        decided=marked | lesion,
        accepted=lesion,
        drawn=np.zeros(count, bool),
        malignant=np.where(lesion, cancer, np.nan),
    )


def fill_database(db, examples, model="fake 1"):
    with db.write():
        for patient in np.unique(examples.patient):
            own = examples[examples.patient == patient]
            found = [
                candidate(20, 10 + 20 * n, float(sigmoid(4 * vector[-2])), embedding=vector)
                for n, vector in enumerate(own.embedding)
            ]
            person = Patient(f"P{patient}", f"Synthetic^{patient}")
            study = load_study(db, add_study(db, person, result=analysis(*found, model=model)))
            for finding, decided, yes in zip(
                study.findings, own.decided, own.accepted, strict=True
            ):
                if decided:
                    decide(db, finding.id, Verdict.ACCEPTED if yes else Verdict.REJECTED, "reader")


def install_base(home, monkeypatch, tmp_path):
    """Makes CARD the mammography model. Its stage reads no image."""
    from workstation.analysis.stages import DETECTORS

    monkeypatch.setitem(DETECTORS, "stub", "builtins:slice")
    write_card(tmp_path, CARD)
    catalogue = Catalogue(home / "models")
    catalogue.choose(Modality.MG, catalogue.add(tmp_path).card.title)
    return catalogue
