"""Learning from 500 stored decisions."""

import tempfile
from pathlib import Path

from benchmarks.timing import Row, milliseconds
from tests.training.learning.clinic import CARD, clinic, fill_database
from workstation.reading.similar import similar_findings
from workstation.records.database import Database
from workstation.training.learning.examples import Examples
from workstation.training.learning.lesson import teach


def run() -> list[Row]:
    made = clinic(patients=200, width=400)
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder)) as db:
        fill_database(db, made[made.decided.cumsum() <= 500])
        learning = milliseconds(lambda: teach(Examples.stored(db, CARD), CARD), 3)
        similar = milliseconds(lambda: similar_findings(db, 1))
    return [
        Row("Learn from 500 decisions", learning / 1000, unit="s", target="under 60 s"),
        Row("Similar findings among 500", similar),
    ]
