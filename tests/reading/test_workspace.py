import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from tests.builders import breast, write_dicom, write_mammogram
from tests.records.fakes import ANNA, add_study, analysis, candidate, square
from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Details, Verdict
from workstation.domain.image import Modality, Patient, Side
from workstation.domain.study import AnalysisState
from workstation.reading import analysing
from workstation.reading.importing import import_files
from workstation.reading.workspace import Workspace
from workstation.records import patients, studies, worklist
from workstation.records.analyses import save_analysis

WAIT = 60


class Model:
    """Stands in for the pipeline. It finds one mass, once its gate is open."""

    def __init__(self):
        self.gate, self.started, self.seen = threading.Event(), threading.Event(), []
        self.gate.set()

    def __call__(self, path, info, model_for, progress):
        self.seen.append(f"{info.patient.patient_id} {info.side}{info.view}")
        self.started.set()
        while not self.gate.wait(0.002):
            progress(0.5)
        return analysis(candidate(20, 20, 0.6, depth=0.5), model=f"for {info.side}")


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(analysing, "examine", stand_in := Model())
    return stand_in


@pytest.fixture
def ws(model):
    before = set(threading.enumerate())
    with Workspace() as workspace:
        yield workspace
    assert set(threading.enumerate()) <= before


def test_opening_imports_no_heavy_library():
    code = (
        "import sys; from workstation.reading.workspace import Workspace; Workspace().close();"
        "sys.exit(any(name in sys.modules for name in ('cv2', 'pydicom', 'onnxruntime', 'scipy')))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_import_is_analysed_and_summarised(ws, tmp_path):
    files = [write_mammogram(tmp_path / view, "L", view) for view in ("CC", "MLO")]
    summaries, done = [], []
    ws.analyses.on_done = lambda *ids: done.append(ids)
    ws.start_import(files, on_done=summaries.append)
    assert ws.jobs.wait(WAIT)
    assert (summaries[0].added, summaries[0].study_ids, done) == (2, [1], [(1, 1), (1, 2)])
    study = ws.study(1)
    assert study.suspicion == pytest.approx(0.8) and set(study.breast_scores) == {Side.LEFT}
    assert [finding.agreed_score > finding.score for finding in study.findings] == [True, True]


def test_the_open_study_goes_first_then_the_next_then_the_backlog(ws, model):
    for name in "ABCD":
        add_study(ws.db, Patient(name), views=("LCC", "RCC"))
    model.gate.clear()
    ws.analyses.wake()
    assert model.started.wait(WAIT)
    ws.analyses.focus(4, 3)
    model.gate.set()
    assert ws.jobs.wait(WAIT)
    assert "".join(seen[0] for seen in model.seen) == "ADDCCABB"


def test_a_cancelled_study_stays_not_analysed_until_asked_for(ws, model):
    add_study(ws.db, views=("LCC", "RCC"))
    add_study(ws.db, Patient("B"))
    model.gate.clear()
    ws.analyses.focus(1)
    ws.analyses.wake()
    assert model.started.wait(WAIT) and ws.analyses.busy(2)
    ws.analyses.cancel(1)
    model.gate.set()
    ws.analyses.focus(1)
    assert ws.jobs.wait(WAIT) and not ws.analyses.busy(2)
    assert [worklist.entry(ws.db, key).state for key in (1, 2)] == ["not-analysed", "findings"]
    ws.analyses.again(1)
    assert ws.jobs.wait(WAIT) and worklist.entry(ws.db, 1).marks == 2


def test_a_result_from_before_a_correction_is_dropped(ws, model):
    add_study(ws.db)
    before = studies.load_image(ws.db, 1)
    ws.correct_image(1, side=Side.RIGHT)
    assert ws.jobs.wait(WAIT)
    assert not analysing.store(ws.db, before, analysis(model="for L"))
    study = ws.study(1)
    assert study.images[0].analysis.model == "for R" and set(study.breast_scores) == {Side.RIGHT}


def test_correcting_the_side_keeps_the_decision_but_not_the_other_breasts_clock(ws):
    review = ws.review(add_study(ws.db, result=analysis(candidate(20, 20))))
    review.decide(1, Verdict.ACCEPTED)
    review.set_details(1, Details(clock=2, note="kept"))
    ws.correct_image(1, side=Side.RIGHT, modality=Modality.MG)
    assert ws.jobs.wait(WAIT)
    [finding] = review.reload().findings
    assert (finding.verdict, finding.details) == (Verdict.ACCEPTED, Details(note="kept"))


def test_closing_in_mid_analysis_stores_nothing_and_the_next_start_goes_on(model):
    model.gate.clear()
    with Workspace() as ws:
        ws.analyses.focus(add_study(ws.db))
        assert model.started.wait(WAIT)
    model.gate.set()
    with Workspace() as ws:
        assert ws.study(1).images[0].state == AnalysisState.NOT_ANALYSED
        ws.resume()
        assert ws.jobs.wait(WAIT) and ws.study(1).images[0].state == AnalysisState.FINDINGS


def test_a_study_moved_to_another_patient_takes_no_lesion_link_along(ws):
    for _ in range(2):
        study_id = add_study(ws.db, result=analysis(candidate(20, 20)))
        ws.review(study_id).set_details(study_id, Details(lesion=1))
    ws.move_study(2, Patient("P2", "Other^Person"))
    assert [ws.study(key).findings[0].details.lesion for key in (1, 2)] == [1, 2]
    assert ws.study(2).images[0].info.patient.patient_id == "P2"
    assert worklist.count(ws.db, worklist.Query("other")) == 1


def test_patients_merge_only_when_the_reader_says_so(ws):
    add_study(ws.db)
    add_study(ws.db, replace(ANNA, name="Tset^Anna"))
    ws.correct_patient(2, ANNA)
    assert patients.studies_of(ws.db, 1) == [1]
    ws.merge_patients(1, 2)
    assert patients.studies_of(ws.db, 1) == [2, 1] and not patients.namesakes(ws.db, 1)


def test_an_image_moves_with_its_findings_but_not_from_a_signed_study(ws):
    add_study(ws.db, views=("LCC", "RCC"), result=analysis(candidate(20, 20)))
    ws.review(1).decide(2, Verdict.ACCEPTED)
    split = ws.move_image(2, None)
    assert [finding.verdict for finding in ws.study(split).findings] == [Verdict.ACCEPTED]
    ws.move_image(2, 1)
    assert worklist.study_ids(ws.db, worklist.Query()) == [1]
    studies.set_report_state(ws.db, 1, True, "2")
    with pytest.raises(WorkstationError, match="signed"):
        ws.move_image(2, None)


@pytest.mark.parametrize("rewrite_up_to", [0, 1 << 30])
def test_deleting_a_patient_leaves_nothing_of_them(ws, tmp_path, monkeypatch, rewrite_up_to):
    monkeypatch.setattr("workstation.records.deletion._REWRITE_UP_TO_BYTES", rewrite_up_to)
    secret = {"PatientName": "Zzyzx^Quill", "PatientID": "ID-8841", "AccessionNumber": "ACC-77310"}
    write_dicom(tmp_path / "zzyzx.dcm", StudyInstanceUID="2.25.99887766", **secret)
    write_dicom(tmp_path / "zzz-other.dcm", breast() // 2)
    list(import_files(ws.db, [tmp_path]))
    mass = candidate(21, 22)
    save_analysis(ws.db, 1, analysis(mass))
    review = ws.review(1)
    review.set_details(1, Details(note="a private note"))
    review.draw(1, square(61.25, 20))
    digest = review.study.images[0].path.name

    ws.delete_patient(review.study.patient_key)

    files = [path for path in ws.db.folder.rglob("*") if path.is_file()]
    left = b"".join(path.read_bytes() + path.name.encode() for path in files)
    traces = ["Zzyzx", "zzyzx", "8841", "77310", "99887766", "private note", "69.25", digest]
    assert [trace for trace in traces if trace.encode() in left] == []
    assert mass.embedding.tobytes() not in left and b"evidence.npy" not in left
    assert ws.study(2).images[0].path.is_file() and worklist.count(ws.db, worklist.Query()) == 1
