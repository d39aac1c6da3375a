"""The page of the audit and of learning."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from workstation.domain.image import Modality
from workstation.reading.audit import MEASURES, Audit, Period, run_audit
from workstation.ui.context import Context
from workstation.ui.insight.learning import LearningPanel
from workstation.ui.insight.plots import AuditPlots
from workstation.ui.labels import plain_label
from workstation.ui.table import Table, row
from workstation.ui.tasks import Tasks

_EMPTY = "Nothing to count yet. Figures appear as findings are decided and reports are signed."


class InsightPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._tasks = Tasks(self)
        self._audit = Audit({}, {})
        self.modality, self.period = QComboBox(), QComboBox()
        self.modality.addItems([modality.display_name for modality in Modality])
        self.modality.setAccessibleName("Modality")
        self.period.addItems([f"By {period}" for period in Period])
        self.period.setCurrentIndex(list(Period).index(Period.QUARTER))
        self.period.setAccessibleName("Period")
        self.plots = AuditPlots()
        self.table = Table("Audit", ["Period", "Model", *(m.title for m in MEASURES)], _EMPTY)
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)  # lets one deselect
        self.learning = LearningPanel(context)
        self.learning.setFixedWidth(290)

        figures = QVBoxLayout()
        title = plain_label("Audit", "title", wrap=False)
        figures.addLayout(row(title, None, self.modality, self.period))
        figures.addWidget(self.plots, 3)
        figures.addWidget(self.table, 1)
        layout = QHBoxLayout(self)
        layout.setSpacing(16)
        layout.addLayout(figures, 1)
        layout.addWidget(self.learning)
        self.modality.currentIndexChanged.connect(self.refresh)
        self.period.currentIndexChanged.connect(self.refresh)
        self.table.itemSelectionChanged.connect(self._plot)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def refresh(self) -> None:
        modality = list(Modality)[self.modality.currentIndex()]
        period = list(Period)[self.period.currentIndex()]
        db = self._context.database
        self._tasks.run(lambda: run_audit(db, modality, period), self._show, key="audit")
        self.learning.show_modality(modality)

    def _show(self, audit: Audit) -> None:
        self._audit = audit
        self.table.fill(
            list(reversed(audit.counts)),
            lambda key: [*key, *(measure.text(audit.counts[key]) for measure in MEASURES)],
        )
        self._plot()

    def _plot(self) -> None:
        chosen = self.table.chosen()
        self.plots.show_audit(self._audit, chosen[0] if chosen else "")
