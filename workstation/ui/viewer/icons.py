"""The toolbar's line icons, as SVG paths on a 20 by 20 grid."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from workstation.ui import theme


def _circle(x: float, y: float, radius: float) -> str:
    half = f"a{radius} {radius} 0 1 0"
    return f"M{x - radius} {y}{half} {2 * radius} 0{half} {-2 * radius} 0"


_PATHS = {
    "back": "M12 5l-5 5 5 5",
    "next": "M8 5l5 5-5 5",
    "prior": "M3.5 8a7 7 0 1 1 0 4M3 4v4.3h4.2M10.3 6.5V10l2.7 2",
    "pointer": "M5 3v13l3.5-3.2 2.2 4.7 2-1-2.2-4.5H15z",
    "magnifier": _circle(8.5, 8.5, 5.5) + "M12.6 12.6l4.6 4.6",
    "ruler": "M2.5 13.5l11-11 4 4-11 11zM6 10l2 2M8.7 7.3l1.4 1.4M11.2 4.8l2 2",
    "ellipse": "M2.5 10a7.5 5.3 0 1 0 15 0a7.5 5.3 0 1 0-15 0M8 10h4M10 8v4",
    "draw": "M3 17l1-4 9.5-9.5 3 3L7 16zM11.5 5.5l3 3",
    "segments": "M3 3h14v14H3zM10 3v14M3 10h14M13.5 10v7M10 13.5h7",
    "fit": "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4M7.5 7.5h5v5h-5z",
    "pixels": "M3 7l2.5-2v10M13.5 7L16 5v10M10 7.7v.6M10 11.7v.6",
    "quadrant": "M3 3h14v14H3zM10 3v7H3M3 6.5L6.5 3M3 10l7-7M6.5 10L10 6.5",
    "link": "M8 6H6a4 4 0 0 0 0 8h2M12 6h2a4 4 0 0 1 0 8h-2M6.5 10h7",
    "window": _circle(10, 10, 3.2)
    + "M10 2v2M10 16v2M2 10h2M16 10h2M4.3 4.3l1.4 1.4M14.3 14.3l1.4 1.4M4.3 15.7l1.4-1.4"
    + "M14.3 5.7l1.4-1.4",
    "invert": _circle(10, 10, 7) + "M10 3v14M11.3 3.3v13.4M12.6 3.7v12.6M13.9 4.4v11.2M15.2 6v8",
    "enhance": "M2 11h3l2-5 3 10 3-13 2 8h3",
    "cad": "M2 10q8-10 16 0q-8 10-16 0" + _circle(10, 10, 2.3),
    "play": "M6 4v12l10-6z",
    "full": "M2.5 4h15v10h-15zM7 17h6M10 14v3",
}


def icon(name: str) -> QIcon:
    made = QIcon()
    for mode, colour in ((QIcon.Mode.Normal, theme.TEXT), (QIcon.Mode.Disabled, theme.DISABLED)):
        svg = (
            f'<svg viewBox="0 0 20 20"><path d="{_PATHS[name]}" fill="none" stroke="{colour}" '
            'stroke-width="1.4" stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        pixmap = QPixmap(60, 60)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(svg.encode()).render(painter)
        made.addPixmap(pixmap, mode)
    return made
