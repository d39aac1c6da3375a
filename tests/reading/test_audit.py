from datetime import date

import numpy as np
import pytest

from tests.records.fakes import add_study, analysis, candidate, square
from workstation.cli.main import main
from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Details, Verdict
from workstation.domain.image import Modality, Patient
from workstation.domain.report import Biopsy, Outcome
from workstation.reading.audit import MEASURES, Period, run_audit
from workstation.reading.similar import similar_findings
from workstation.records.analyses import save_analysis
from workstation.records.database import Database
from workstation.records.findings import decide, draw, set_details
from workstation.records.reports import add_biopsy
from workstation.records.studies import load_study, set_report_state

YES, NO = Verdict.ACCEPTED, Verdict.REJECTED
MARCH = date(2024, 3, 1)


@pytest.fixture
def db(home):
    with Database(home) as database:
        yield database


def read(db, marks, birads="", biopsies=(), day=MARCH, model="fake 1", views=("LCC",)):
    """`marks` are (score, verdict) on each view; `biopsies` are those of the first."""
    found = [candidate(20, 10 + 20 * n, score) for n, (score, _) in enumerate(marks)]
    study = load_study(
        db, add_study(db, views=views, result=analysis(*found, model=model), day=day)
    )
    for finding, (_, verdict) in zip(study.findings, marks * len(views), strict=True):
        if verdict:
            decide(db, finding.id, verdict, "reader")
    for outcome in biopsies:
        add_biopsy(db, Biopsy(study.findings[0].id, day, outcome))
    if birads:
        set_report_state(db, study.id, True, birads)
    return study


def figures(db, period=Period.QUARTER):
    counts = run_audit(db, Modality.MG, period).counts
    return {key: [measure.text(each) for measure in MEASURES] for key, each in counts.items()}


def test_a_quarter_worked_by_hand(db, capsys):
    read(db, [(0.95, YES), (0.55, NO)], "5", [Outcome.INADEQUATE, Outcome.MALIGNANT])
    read(db, [(0.91, YES)], "4A", [Outcome.HIGH_RISK])
    read(db, [(0.93, YES)], "4B")
    read(db, [(0.52, YES)], "0")
    read(db, [(0.58, NO), (0.2, None)], "1")
    read(db, [], "1", views=("LCC", "RCC"))
    read(db, [(1.0, YES)], "6", [Outcome.MALIGNANT])  # a known cancer is not a detection
    read(db, [(0.99, NO), (0.7, None)])  # half read: a decision, but no count of false marks
    read(db, [(0.9, None)])  # unread
    expected = ["62.5% (5/8)", "0.25 (2/8)", "66.7% (4/6)"]
    expected += ["25.0% (1/4)", "33.3% (1/3)", "50.0% (1/2)", "166.7 (1/6)"]
    assert figures(db) == {("2024 Q1", "fake 1"): expected}
    by_score = run_audit(db, Modality.MG).acceptance_by_score("fake 1")
    assert by_score == pytest.approx({0.55: 100 / 3, 0.95: 80})
    assert not run_audit(db, Modality.US).counts
    assert main(["learn", "--audit", "year"]) == 0
    assert "\t".join(["2024", "fake 1", *expected]) in capsys.readouterr().out


def test_decisions_stay_with_their_model_and_period(db):
    old = read(db, [(0.9, NO)], "1")
    save_analysis(db, old.images[0].id, analysis(candidate(60, 80), model="fake 2"))
    read(db, [(0.9, YES)], day=date(2024, 4, 1), model="fake 2")
    counted = {key: values[:3] for key, values in figures(db, Period.MONTH).items()}
    assert counted == {
        ("2024-03", "fake 1"): ["0.0% (0/1)", "1.00 (1/1)", "0.0% (0/1)"],
        ("2024-04", "fake 2"): ["100.0% (1/1)", "0.00 (0/1)", "–"],
    }


def test_a_linked_biopsy_counts_once_and_only_within_a_year(db):
    days = date(2020, 1, 1), date(2023, 12, 1), MARCH
    studies = [read(db, [(0.9, YES)], "0", day=day, views=("LCC", "LMLO")) for day in days]
    findings = [finding for study in studies for finding in study.findings]
    for finding in findings:
        set_details(db, finding.id, Details(lesion=findings[0].id), "reader")
    add_biopsy(db, Biopsy(findings[-1].id, MARCH, Outcome.MALIGNANT))
    ppv1 = [values[3] for values in figures(db, Period.YEAR).values()]
    assert ppv1 == ["0.0% (0/1)", "100.0% (1/1)", "100.0% (1/1)"]


def test_similar_findings_are_decided_ones_of_other_studies(db):
    def one(vector, verdict, views=("LCC",)):
        result = analysis(candidate(20, 20, embedding=np.array(vector, np.float32)))
        study = load_study(db, add_study(db, Patient(str(vector)), views, result))
        for finding in study.findings if verdict else ():
            decide(db, finding.id, verdict, "reader")
        return study

    own = one([1, 0], YES, ("LCC", "LMLO"))
    assert similar_findings(db, own.findings[0].id) == []
    far, near, _ = one([0, 1], NO), one([1, 0.2], YES), one([1, 0.1], None)
    add_biopsy(db, Biopsy(near.findings[0].id, MARCH, Outcome.BENIGN))
    found = similar_findings(db, own.findings[0].id)
    assert [(s.study_id, s.finding.verdict, s.outcome) for s in found] == [
        (near.id, YES, Outcome.BENIGN),
        (far.id, NO, None),
    ]
    drawn, _ = draw(db, own.images[0].id, square(50, 50), "reader")
    with pytest.raises(WorkstationError, match="No model has described"):
        similar_findings(db, drawn)
