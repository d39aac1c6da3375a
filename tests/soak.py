"""Kill two instances that share one database, over and over: `python -m tests.soak [KILLS]`.

Each instance imports, decides and signs, and says so after each step. After every round, all
that was acknowledged must be there, nothing may be doubled, and nothing may be half done.
"""

import json
import multiprocessing
import random
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.builders import write_mammogram
from tests.records.fakes import analysis, candidate
from workstation.domain.finding import Verdict
from workstation.domain.report import Category, ReportForm
from workstation.reading import reporting
from workstation.reading.analysing import store
from workstation.reading.importing import Outcome, import_files
from workstation.reading.workspace import Workspace
from workstation.records import archive, findings, reports, worklist

PHASES = ("import", "decide", "sign")
STUDIES, VIEWS = 4, ("CC", "MLO")


def instance(home, folder, number, pipe):
    """Both instances import the same files; each reads every second study."""
    with Workspace(home) as ws:
        pipe.send(("begin", "import"))
        seen = {}
        for result in import_files(ws.db, [folder]):
            assert result.outcome in (Outcome.ADDED, Outcome.DUPLICATE), result
            seen[result.study_id] = None
            pipe.send(("imported", result.name, result.image_id))
        mine = [key for key in seen if key % 2 == number and ws.study(key).status != "signed"]
        pipe.send(("begin", "decide"))
        for study_id in mine:
            for image in ws.study(study_id).images:
                store(ws.db, image, analysis(candidate(20, 20), candidate(50, 50)))
            review = ws.review(study_id)
            for verdict in (Verdict.ACCEPTED, Verdict.REJECTED):
                for finding in review.study.findings:
                    review.decide(finding.id, verdict)
                    count = len(findings.history(ws.db, finding.id))
                    pipe.send(("decided", finding.id, count, verdict))
        pipe.send(("begin", "sign"))
        for study_id in mine:
            reports.save_form(ws.db, study_id, ReportForm(composition="b", left=Category("1")))
            reporting.sign(ws.db, reporting.compose(ws.db, study_id), "Soak", acknowledged=True)
            pipe.send(("signed", study_id))
        pipe.send(("begin", "end"))


def run_pair(home, folder, kill_in=None, delay=0.0):
    """What they acknowledged. One is killed `delay` seconds into a phase, and then the other."""
    context = multiprocessing.get_context("fork")  # so that a start costs no imports
    pipes, processes, said = [], [], [[], []]
    for number in (0, 1):
        ours, theirs = context.Pipe(duplex=False)
        processes.append(context.Process(target=instance, args=(home, folder, number, theirs)))
        processes[-1].start()
        theirs.close()
        pipes.append(ours)
    if kill_in:
        while ("begin", kill_in) not in said[0]:
            said[0].append(pipes[0].recv())
        for process in processes:
            time.sleep(delay)
            process.kill()
    for process, pipe, messages in zip(processes, pipes, said, strict=True):
        try:
            while True:
                messages.append(pipe.recv())
        except (EOFError, OSError):
            process.join()
        assert process.exitcode in (0, -9), "an instance failed by itself"
    return said


def check(home, acknowledged):
    with Workspace(home) as ws, ws.db.read() as sql:
        assert sql.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        assert not sql.execute("PRAGMA foreign_key_check").fetchall()
        images = {row["source_name"]: row for row in sql.execute("SELECT * FROM images")}
        assert len(images) == sql.execute("SELECT count(*) FROM images").fetchone()[0]
        assert all(archive.is_intact(ws.db, row["hash"]) for row in images.values())
        assert len(list(home.glob("archive/*/*"))) == len(images)
        assert not list(home.glob("incoming/*"))
        lines = worklist.page(ws.db, worklist.Query(), limit=-1)
        assert (
            len({line.uid for line in lines}) == len({line.patient for line in lines}) == len(lines)
        )
        assert sum(line.images for line in lines) == len(images)
        signed = {
            row[0] for row in sql.execute("SELECT study_id FROM reports WHERE signed_at != ''")
        }
        assert signed == {line.study_id for line in lines if line.status == "signed"}
        for finding_id, verdict in sql.execute("SELECT id, verdict FROM findings"):
            events = findings.history(ws.db, finding_id)
            assert verdict == (events[-1].verdict if events else "undecided")
        for kind, key, *rest in acknowledged:
            if kind == "imported":
                assert images[key]["id"] == rest[0]
            elif kind == "decided":
                assert findings.history(ws.db, key)[rest[0] - 1].verdict == rest[1]
            elif kind == "signed":
                assert key in signed
        return lines


def write_studies(folder, batch):
    for number in range(batch * STUDIES, (batch + 1) * STUDIES):
        tags = {"PatientID": f"S{number}", "StudyInstanceUID": f"2.25.{number + 1}"}
        for view in VIEWS:
            write_mammogram(folder / f"{number}-{view}.dcm", "L", view, **tags)
    return folder


def soak(kills, scratch):
    chance, home = random.Random(0), scratch / "home"
    landed, acknowledged, batch = Counter(), [], 0
    window = dict.fromkeys(PHASES, 0.05)  # follows how long each phase takes on this machine
    while sum(landed.values()) < kills:
        folder = write_studies(scratch / str(batch), batch)
        phase = PHASES[batch % len(PHASES)]
        for kill_in in (phase, None):
            said = run_pair(home, folder, kill_in, chance.uniform(0, window[phase]))
            last = [[m[1] for m in messages if m[0] == "begin"][-1:] for messages in said]
            landed.update(name for names in last for name in names if name != "end")
            if kill_in:
                window[phase] *= 1.2 if last[0] == [phase] else 0.6
            acknowledged += said[0] + said[1]
            lines = check(home, acknowledged)
        batch += 1
        assert [(line.images, line.status) for line in lines] == [(2, "signed")] * batch * STUDIES
    counts = Counter(message[0] for message in acknowledged if message[0] != "begin")
    return {"kills": dict(landed), "acknowledged and found": dict(counts)}


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(json.dumps(soak(int(sys.argv[1]) if sys.argv[1:] else 200, Path(folder))))
