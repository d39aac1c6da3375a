"""The worklist with 100,000 studies. Each figure is the slowest of its kind of query."""

import random
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Row, milliseconds
from workstation.domain.image import Modality, Patient
from workstation.domain.study import AnalysisState, ReadingStatus
from workstation.reading.workspace import Workspace
from workstation.records import worklist
from workstation.records.database import Database, insert
from workstation.records.identity import fold
from workstation.records.patients import add_patient
from workstation.records.worklist import Query, Sort

STUDIES = 100_000


def fill(folder: Path, studies: int) -> None:
    chance = random.Random(0)

    def word() -> str:
        return "".join(chance.choice("bdklmnrst") + chance.choice("aeiou") for _ in range(3))

    with Database(folder) as db, db.write() as sql:
        for number in range(studies):
            if number % 3 == 0:
                patient = Patient(f"SYN{number:07}", f"{word()}^{word()}", date(1960, 1, 1), "F")
                key = add_patient(db, patient)
            label = patient.display_name
            insert(
                sql,
                "studies",
                patient_key=key,
                uid=f"2.25.{chance.getrandbits(128)}",
                date=str(date(2010, 1, 1) + timedelta(chance.randrange(5000))),
                imported="",
                birads=chance.choice(["", "1", "2", "3", "4A", "5"]),
                suspicion=chance.random(),
                status=chance.choice(list(ReadingStatus)),
                state=chance.choice(list(AnalysisState)),
                modality=chance.choice(list(Modality)),
                images=4,
                label=label,
                search=fold(f"{label} {patient.patient_id} 1960-01-01 A{number:08} screening"),
            )


def start(folder: Path) -> None:
    with Workspace(folder) as workspace:
        worklist.count(workspace.db, Query())
        worklist.page(workspace.db, Query())


def run() -> list[Row]:
    with TemporaryDirectory() as scratch:
        large, small = Path(scratch, "large"), Path(scratch, "small")
        fill(large, STUDIES)
        fill(small, 100)
        with Database(large) as db:

            def slowest(queries: list[Query], at_end: bool = False) -> float:
                def show(query: Query) -> float:
                    if not at_end:
                        return milliseconds(
                            lambda: (worklist.count(db, query), worklist.page(db, query))
                        )
                    offset = max(worklist.count(db, query) - 100, 0)
                    return milliseconds(lambda: worklist.page(db, query, offset))

                return max(show(replace(query, sort=sort)) for query in queries for sort in Sort)

            searches = [Query(text) for text in ("ka", "kalo mi", "SYN0054321", "nobody")]
            filters = [
                Query(),
                Query(descending=False),
                Query(status=ReadingStatus.UNREAD, modality=Modality.MG),
                Query(birads="4", since=date(2020, 1, 1), until=date(2020, 2, 1)),
            ]
            figures = {
                "search": slowest(searches),
                "sort or filter": slowest(filters),
                "scroll to the last page": slowest(filters + searches[:1], at_end=True),
            }
        return [
            *(
                Row(f"Worklist of 100,000 studies: {what}", time, target="under 50 ms")
                for what, time in figures.items()
            ),
            Row(
                "Open the database and the first page: 100,000 studies, against 100",
                milliseconds(lambda: start(large)),
                milliseconds(lambda: start(small)),
                target="no slower",
            ),
        ]
