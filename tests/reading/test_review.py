from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.records.fakes import add_study, analysis, candidate, square
from workstation.domain.analysis import Analysis, Status
from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Details, Verdict
from workstation.domain.geometry import Outline
from workstation.domain.image import Patient
from workstation.reading.workspace import Workspace
from workstation.records import findings
from workstation.records.analyses import save_analysis

RESULT = analysis(candidate(20, 20), candidate(50, 50, 0.7), candidate(20, 80, 0.2))


@pytest.fixture
def ws():
    with Workspace() as workspace:
        workspace.reader = "Reader A"
        yield workspace


@pytest.fixture
def review(ws):
    return ws.review(add_study(ws.db, result=RESULT))


def verdicts(review):
    return [finding.verdict for finding in review.study.findings]


def test_a_restart_shows_exactly_what_was_left(ws, review):
    decision = review.decide(1, Verdict.ACCEPTED).decision
    review.decide(2, Verdict.REJECTED)
    review.set_outline(1, Outline(square(22, 22, 12).rings + square(22, 22, 2).rings))
    review.set_details(1, Details(clock=2, descriptors={"shape": "oval"}, note="'; --"))
    review.draw(1, square(60, 20))
    assert decision.reader == "Reader A"
    assert abs(decision.time - datetime.now(UTC)) < timedelta(minutes=5)
    with Workspace() as restarted:
        [image] = restarted.study(1).images
    assert image.findings == review.study.findings
    assert replace(image.analysis, evidence=None) == replace(RESULT, evidence=None)
    for name, value in vars(RESULT.evidence).items():
        assert np.array_equal(getattr(image.analysis.evidence, name), value)
    assert np.array_equal(image.analysis.candidates[1].embedding, RESULT.candidates[1].embedding)


def test_undo_and_redo_walk_every_kind_of_change_and_only_append(ws, review):
    states = [review.study.findings]
    for step in (
        lambda: review.decide(1, Verdict.ACCEPTED),
        lambda: review.decide(1, Verdict.REJECTED),
        lambda: review.set_outline(2, square(60, 60)),
        lambda: review.set_details(2, Details(note="n")),
        lambda: review.draw(1, square(60, 20)),
        lambda: review.set_outline(4, square(60, 25)),
        lambda: review.remove(4),
    ):
        step()
        states.append(review.study.findings)
    later = ws.review(1)
    for state in states[-2::-1]:
        assert later.undo() and later.study.findings == state
    assert later.undo() is None and later.study.status == "unread"
    for state in states[1:]:
        assert later.redo() and later.study.findings == state
    events = findings.history(ws.db, 1)
    assert [event.action for event in events] == ["decide"] * 2 + ["undo"] * 2 + ["redo"] * 2
    assert {(event.reader, event.model) for event in events} == {("Reader A", "fake 1")}


def test_undo_does_not_wipe_out_another_readers_later_decision(review):
    review.decide(1, Verdict.ACCEPTED)
    with Workspace() as other:
        other.review(1).decide(1, Verdict.REJECTED)
    with pytest.raises(WorkstationError, match="changed elsewhere"):
        review.undo()
    assert review.reload().findings[0].verdict == Verdict.REJECTED


def test_analysing_again_keeps_the_readers_work_and_doubles_nothing(ws, review):
    kept = (
        review.decide(1, Verdict.REJECTED),
        review.set_outline(2, square(70, 70)),
        review.draw(1, square(60, 20)),
    )
    places = [(22, 21), (50, 50), (61, 20), (20, 80), (40, 5)]
    for _ in range(2):
        save_analysis(ws.db, 1, analysis(*(candidate(*at) for at in places), model="fake 2"))
    now = review.reload().findings
    assert now[:3] == kept
    assert [(f.point, f.model) for f in now[3:]] == [(at, "fake 2") for at in places[3:]]
    save_analysis(ws.db, 1, Analysis(Status.FAILED, error="damaged"))
    assert review.reload().findings == kept


def test_a_decision_made_as_a_new_analysis_lands_is_kept(ws, review):
    save_analysis(ws.db, 1, RESULT)
    review.decide(1, Verdict.ACCEPTED)
    assert verdicts(review) == ["accepted", "undecided", "undecided"]
    review.undo()
    assert verdicts(review) == ["undecided"] * 3


def test_a_finding_of_another_study_cannot_be_decided_here(ws, review):
    add_study(ws.db, Patient("P2", "Other"), result=RESULT)
    with pytest.raises(WorkstationError, match="another study"):
        review.decide(4, Verdict.ACCEPTED)
    with pytest.raises(WorkstationError, match="another study"):
        review.draw(2, square(5, 5))


@pytest.mark.parametrize("outline", [Outline(()), Outline.of([(1, 1), (1, 1), (1, 1)])])
def test_an_empty_outline_is_refused(review, outline):
    with pytest.raises(WorkstationError, match="outline"):
        review.draw(1, outline)


def test_a_late_score_does_not_land_on_a_changed_outline(ws, review):
    drawn = review.draw(1, square(60, 20))
    findings.score_drawn(ws.db, drawn, candidate(60, 20), "fake 1", "fake-space")
    assert review.reload().finding(drawn.id).malignancy == 0.7
    review.set_outline(drawn.id, square(60, 60))
    findings.score_drawn(ws.db, drawn, candidate(60, 20), "fake 1", "fake-space")
    assert review.reload().finding(drawn.id).malignancy is None


def test_an_unchanged_analysis_stays_the_same_object(review):
    before = review.study.images[0].analysis
    review.decide(1, Verdict.ACCEPTED)
    assert review.study.images[0].analysis is before
