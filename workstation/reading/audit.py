"""The audit's figures: how readers and models have fared, by period and model."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum

from workstation.domain.image import Modality
from workstation.records import audit
from workstation.records.database import Database

NO_MODEL = "No model"


class Period(StrEnum):
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"

    def of(self, month: str) -> str:
        if self is Period.QUARTER:
            return f"{month[:4]} Q{(int(month[5:]) + 2) // 3}"
        return month if self is Period.MONTH else month[:4]


@dataclass(frozen=True)
class Measure:
    """One count over another."""

    title: str
    of: str
    over: str
    per: int = 100

    def value(self, counts: Counter[str]) -> float | None:
        """None, not zero, where there was nothing to count."""
        return self.per * counts[self.of] / counts[self.over] if counts[self.over] else None

    def text(self, counts: Counter[str]) -> str:
        if (value := self.value(counts)) is None:
            return "–"
        figure = {1: f"{value:.2f}", 100: f"{value:.1f}%", 1000: f"{value:.1f}"}[self.per]
        return f"{figure} ({counts[self.of]}/{counts[self.over]})"


ACCEPTANCE = Measure("Accepted", "accepted", "decided")
FALSE_MARKS = Measure("False marks per image", "false_marks", "images", 1)
RECALL = Measure("Recall rate", "recalled", "signed")
PPV1 = Measure("PPV1", "cancers", "recalled")
PPV2 = Measure("PPV2", "suspicious_cancers", "suspicious")
PPV3 = Measure("PPV3", "suspicious_cancers", "biopsied")
DETECTION = Measure("Cancers per 1,000", "cancers", "signed", 1000)
MEASURES = (ACCEPTANCE, FALSE_MARKS, RECALL, PPV1, PPV2, PPV3, DETECTION)


@dataclass(frozen=True)
class Audit:
    counts: dict[tuple[str, str], Counter[str]]  # by period and model, in order
    bins: dict[tuple[str, str, float], Counter[str]]  # by period, model and a score bin's centre

    @property
    def periods(self) -> list[str]:
        return sorted({period for period, _ in self.counts})

    @property
    def models(self) -> list[str]:
        return sorted({model for _, model in self.counts})

    def over_time(self, measure: Measure, model: str) -> dict[str, float]:
        values = {p: measure.value(counts) for (p, m), counts in self.counts.items() if m == model}
        return {period: value for period, value in values.items() if value is not None}

    def acceptance_by_score(self, model: str, period: str = "") -> dict[float, float]:
        """In per cent, over one period or all."""
        totals: dict[float, Counter[str]] = defaultdict(Counter)
        for (its_period, its_model, score), counts in self.bins.items():
            if its_model == model and period in ("", its_period):
                totals[score].update(counts)
        return {score: ACCEPTANCE.value(totals[score]) or 0 for score in sorted(totals)}


def run_audit(db: Database, modality: Modality, period: Period = Period.QUARTER) -> Audit:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    bins: dict[tuple[str, str, float], Counter[str]] = defaultdict(Counter)
    with db.read():
        queries = (audit.decisions_by_score, audit.marks, audit.assessments)
        rows = [dict(row) for query in queries for row in query(db, modality)]
    for row in rows:
        key = period.of(row.pop("month")), row.pop("model") or NO_MODEL
        if "bin" in row:
            centre = (row.pop("bin") + 0.5) / audit.SCORE_BINS
            bins[*key, centre].update(row)
        counts[key].update(row)
    return Audit(dict(sorted(counts.items())), dict(bins))
