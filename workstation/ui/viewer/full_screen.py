"""The viewports alone on a monitor."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QDialog, QVBoxLayout, QWidget


class FullScreen(QDialog):
    """Borrows the stage, on another monitor than the main window's if there is one."""

    def __init__(self, stage: QWidget, owner: QWidget) -> None:
        super().__init__(owner, Qt.WindowType.Window)
        self.setWindowTitle("Images")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(stage)
        # Shortcuts end at a window's edge, so this one is given the main window's too.
        for action in owner.window().findChildren(QAction):
            if action.shortcuts() and action.shortcutContext() == Qt.ShortcutContext.WindowShortcut:
                self.addAction(action)
        others = [screen for screen in QGuiApplication.screens() if screen is not owner.screen()]
        screen = max(
            others,
            key=lambda each: each.size().height() * each.devicePixelRatio(),
            default=owner.screen(),
        )
        self.setScreen(screen)
        self.setGeometry(screen.geometry())
        self.showFullScreen()
        stage.setFocus()
