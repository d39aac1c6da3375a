"""The audit's plots. A colour is a model."""

import html
from collections.abc import Mapping

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from workstation.reading.audit import DETECTION, FALSE_MARKS, PPV1, PPV2, PPV3, RECALL, Audit
from workstation.ui import theme

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00")
_OVER_TIME = {
    "False marks per image": [FALSE_MARKS],
    "Recall rate, %": [RECALL],
    "Cancers detected per 1,000": [DETECTION],
    "PPV1: cancers among recalls, %": [PPV1],
    "PPV2 ● and PPV3 ▲, %": [PPV2, PPV3],
}
_COLUMNS, _MOST_TICKS = 3, 4


class AuditPlots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._canvas = pg.GraphicsLayoutWidget()
        self._canvas.setBackground(theme.BACKGROUND)
        self._canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the table holds the same figures
        self.by_score, *others = (self._add(number) for number in range(1 + len(_OVER_TIME)))
        self.over_time = dict(zip(_OVER_TIME, others, strict=True))
        self.by_score.setRange(xRange=(0, 1), yRange=(0, 100), padding=0.05)
        self._legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._canvas, 1)
        layout.addWidget(self._legend)
        self.show_audit(Audit({}, {}))

    def _add(self, number: int) -> pg.PlotItem:
        plot = self._canvas.addPlot(*divmod(number, _COLUMNS), enableMenu=False)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.showGrid(y=True, alpha=0.2)
        plot.getAxis("left").setWidth(40)
        for side in ("left", "bottom"):
            axis = plot.getAxis(side)
            axis.setPen(theme.BORDER)
            axis.setTextPen(theme.MUTED)
            axis.setStyle(maxTickLevel=0)
        return plot

    def show_audit(self, audit: Audit, period: str = "") -> None:
        """`period` narrows the acceptance plot, the one that has no time axis."""
        colours = {model: _COLOURS[n % len(_COLOURS)] for n, model in enumerate(audit.models)}
        keys = (f"<font color='{c}'>●</font> {html.escape(m)}" for m, c in colours.items())
        self._legend.setText("&nbsp;&nbsp;&nbsp; ".join(keys))
        self.by_score.clear()
        title = f"Accepted by score, % ({period or 'all periods'})"
        self.by_score.setTitle(title, color=theme.TEXT, size="9pt")
        for model, colour in colours.items():
            _draw(self.by_score, audit.acceptance_by_score(model, period), colour, "o")
        for title in _OVER_TIME:
            self._draw_over_time(title, audit, colours)

    def _draw_over_time(self, title: str, audit: Audit, colours: Mapping[str, str]) -> None:
        plot, periods, highest = self.over_time[title], audit.periods, 0.0
        plot.clear()
        plot.setTitle(title, color=theme.TEXT, size="9pt")
        for model, colour in colours.items():
            for measure, symbol in zip(_OVER_TIME[title], ("o", "t1"), strict=False):
                values = audit.over_time(measure, model)
                _draw(
                    plot, {periods.index(p): value for p, value in values.items()}, colour, symbol
                )
                highest = max([highest, *values.values()])
        step = 1 + (len(periods) - 1) // _MOST_TICKS if periods else 1
        plot.getAxis("bottom").setTicks([list(enumerate(periods))[step // 2 :: step]])
        top = 1.05 * highest or 1
        plot.setRange(xRange=(-0.5, max(len(periods), 1) - 0.5), yRange=(0, top), padding=0.05)


def _draw(plot: pg.PlotItem, points: Mapping[float, float], colour: str, symbol: str) -> None:
    if points:
        marks = {"symbol": symbol, "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
        pen = pg.mkPen(colour, width=1.5)
        plot.plot(list(points), list(points.values()), pen=pen, antialias=True, **marks)
