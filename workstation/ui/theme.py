"""The reading room's look: dark and quiet, so that nothing outshines the images."""

from PySide6.QtGui import QColor, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from workstation.domain.finding import Verdict
from workstation.paths import RESOURCES

BACKGROUND = "#121417"
PANEL = "#1a1d21"
FIELD = "#24282e"
BORDER = "#363c44"
SELECTED = "#274461"
TEXT = "#d5d9de"
MUTED = "#959ea9"
DISABLED = "#5f6771"
ACCENT = "#5aa9f0"
GOOD = "#5cc98a"
WARNING = "#e8b84f"
DANGER = "#f2796f"

VERDICT_COLOURS = {Verdict.UNDECIDED: WARNING, Verdict.ACCEPTED: GOOD, Verdict.REJECTED: MUTED}

_STYLE = f"""
QLabel[role="title"] {{ font-size: 15pt; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="muted"] {{ color: {MUTED}; }}
QLabel[role="good"] {{ color: {GOOD}; }}
QLabel[role="warning"] {{ color: {WARNING}; }}
QLabel[role="danger"] {{ color: {DANGER}; }}
QPushButton {{
    background: {FIELD}; border: 1px solid {BORDER}; border-radius: 4px; padding: 4px 10px;
}}
QPushButton[role="primary"] {{ background: {SELECTED}; }}
QPushButton[role="danger"] {{ color: {DANGER}; }}
QPushButton:hover {{ border-color: {MUTED}; }}
QPushButton:focus {{ border-color: {ACCENT}; }}
QPushButton:pressed, QPushButton:checked {{ background: {SELECTED}; }}
QPushButton:disabled {{ color: {DISABLED}; background: {PANEL}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QLineEdit {{ border: 1px solid {BORDER}; border-radius: 3px; padding: 2px; }}
QLineEdit:focus {{ border-color: {ACCENT}; }}
QAbstractSpinBox QLineEdit, QComboBox QLineEdit {{ border: none; padding: 0; }}
QToolBar {{ border: none; spacing: 2px; }}
QToolButton {{ border: 1px solid {BORDER}; border-radius: 4px; padding: 3px 5px; }}
QToolBar QToolButton {{ border-color: transparent; }}
QToolButton:hover {{ background: {FIELD}; }}
QToolButton:focus {{ border-color: {ACCENT}; }}
QToolButton:checked {{ background: {SELECTED}; }}
QListView, QTreeView, QTableView {{ border: 1px solid {BORDER}; }}
QListView:focus, QTreeView:focus, QTableView:focus {{ border-color: {ACCENT}; }}
QCheckBox::indicator:unchecked {{
    border: 1px solid {MUTED}; border-radius: 2px; background: {BACKGROUND};
}}
QMenu {{ background: {PANEL}; border: 1px solid {BORDER}; }}
QMenu::item:selected {{ background: {SELECTED}; }}
QMenu::item:disabled {{ color: {DISABLED}; }}
QProgressBar {{ background: {FIELD}; border: none; border-radius: 2px; text-align: center; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 2px; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {BORDER}; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QStatusBar::item {{ border: none; }}
QToolTip {{ color: {TEXT}; background: {FIELD}; border: 1px solid {BORDER}; }}
"""


def add_fonts() -> None:
    """The reports' fonts, so that a name in any script can be read on a bare machine too."""
    from noto_cjk_sans_jp_regular import FONT_PATH

    for font in (FONT_PATH, *(RESOURCES / "fonts").glob("NotoSans?*-Regular.ttf")):
        QFontDatabase.addApplicationFont(str(font))


def apply_theme(app: QApplication) -> None:
    if app.styleSheet() == _STYLE:
        return
    role = QPalette.ColorRole
    palette = QPalette(QColor(FIELD), QColor(PANEL))
    for colour, roles in {
        BACKGROUND: [role.Base],
        PANEL: [role.AlternateBase],
        SELECTED: [role.Highlight],
        ACCENT: [role.Link, role.Accent],
        MUTED: [role.PlaceholderText],
        TEXT: [role.WindowText, role.Text, role.ButtonText, role.HighlightedText],
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(DISABLED))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(_STYLE)
