from dataclasses import replace
from datetime import date

import pytest

from tests.records.fakes import add_study, analysis, candidate
from workstation.domain.analysis import Analysis, Label, Status
from workstation.domain.finding import Verdict
from workstation.domain.image import Modality, Patient
from workstation.domain.study import AnalysisState, ReadingStatus
from workstation.records import findings, studies, worklist
from workstation.records.analyses import save_analysis
from workstation.records.worklist import Query, Sort


@pytest.fixture
def filled(db):
    add_study(db, Patient("A7", "Müller^Zoë"), day=date(2022, 1, 1), result=analysis())
    add_study(db, Patient("B_1", "O'Brien^100%"), result=analysis(candidate(20, 20)))
    add_study(db, Patient("C3", "Yamada^Hanako=山田^花子"), day=None, modality=Modality.US)
    add_study(db, Patient("D4", "Иванова^Анна"), result=Analysis(Status.FAILED, error="cut"))
    for study_id, score in ((1, 0.2), (2, 0.9)):
        studies.set_summary(db, study_id, score, {}, "")
    studies.set_report_state(db, 1, True, "4B")
    findings.decide(db, 1, Verdict.REJECTED, "Reader")
    return db


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (Query(), [4, 3, 2, 1]),
        (Query("zoe MULLER"), [1]),
        (Query("иванова"), [4]),
        (Query("山田"), [3]),
        (Query("%"), [2]),
        (Query("_"), [2]),
        (Query("' OR 1=1 --"), []),
        (Query(status=ReadingStatus.SIGNED), [1]),
        (Query(status=ReadingStatus.STARTED), [2]),
        (Query(state=AnalysisState.FAILED), [4]),
        (Query(state=AnalysisState.NO_FINDINGS), [1]),
        (Query(state=AnalysisState.NOT_ANALYSED), [3]),
        (Query(modality=Modality.US), [3]),
        (Query(birads="4"), [1]),
        (Query(birads="4A"), []),
        (Query(since=date(2024, 3, 1)), [4, 2]),
        (Query(until=date(2022, 1, 1)), [1]),
        (Query(sort=Sort.SUSPICION), [2, 1, 4, 3]),
        (Query(sort=Sort.DATE), [4, 2, 1, 3]),
        (Query(sort=Sort.PATIENT, descending=False), [1, 2, 3, 4]),
    ],
)
def test_queries(filled, query, expected):
    assert [entry.study_id for entry in worklist.page(filled, query)] == expected
    assert worklist.count(filled, query) == len(expected)


def test_pages_and_positions_agree_in_every_order(filled):
    for query in (Query(sort=sort, descending=down) for sort in Sort for down in (True, False)):
        for offset, study_id in enumerate(worklist.study_ids(filled, query)):
            assert worklist.page(filled, query, offset, 1)[0].study_id == study_id
            assert worklist.position(filled, query, study_id) == offset
    assert worklist.position(filled, Query("zoe"), 2) is None


@pytest.mark.parametrize(
    ("second", "state"),
    [
        (None, AnalysisState.NOT_ANALYSED),
        (Analysis(Status.FAILED), AnalysisState.FAILED),
        (Analysis(Status.UNSUPPORTED), AnalysisState.NO_MODEL),
        (Analysis(Status.OK, unfamiliar="blank"), AnalysisState.UNFAMILIAR),
        (analysis(candidate(20, 20, score=0.1)), AnalysisState.NO_FINDINGS),
    ],
)
def test_a_study_has_no_findings_only_if_every_image_says_so(db, second, state):
    study_id = add_study(db, views=("LCC", "RCC"))
    save_analysis(db, 1, analysis())
    if second:
        save_analysis(db, 2, second)
    assert worklist.entry(db, study_id).state == state
    assert studies.load_study(db, study_id).images[1].state == state


def test_the_prior_is_the_same_patients_latest_earlier_study_of_that_modality(db):
    oldest, older, newest = (add_study(db, day=date(year, 1, 1)) for year in (2018, 2020, 2024))
    add_study(db, day=date(2023, 1, 1), modality=Modality.US)
    add_study(db, Patient("P2", "Test^Anna"), day=date(2023, 1, 1))
    assert [studies.prior_of(db, key) for key in (newest, older, oldest)] == [older, oldest, None]


def test_a_malignant_label_without_a_mark_is_not_called_clear(db):
    add_study(db, result=replace(analysis(), label=Label.MALIGNANT))
    assert worklist.count(db, Query(state=AnalysisState.NO_FINDINGS)) == 0
    assert studies.load_study(db, 1).images[0].state is AnalysisState.FINDINGS
