"""One model's card."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QFrame, QScrollArea, QVBoxLayout, QWidget

from workstation.analysis.card import Card
from workstation.ui.labels import plain_label
from workstation.ui.models.listing import card_sections, figure_rows


class CardView(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Model card")

    def show_card(self, card: Card) -> None:
        body = QWidget()
        column = QVBoxLayout(body)
        column.addWidget(plain_label(card.title, "title"))
        for heading, text in card_sections(card).items():
            column.addSpacing(6)
            column.addWidget(plain_label(heading, "heading"))
            paragraph = plain_label(text)
            paragraph.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            column.addWidget(paragraph)
        for scope, figures in card.figures.items():
            column.addSpacing(6)
            column.addWidget(plain_label(f"Measured on {scope}", "heading"))
            table = QFormLayout(horizontalSpacing=24, verticalSpacing=2)
            for name, value in figure_rows(figures):
                table.addRow(plain_label(name, "muted", wrap=False), plain_label(value, wrap=False))
            column.addLayout(table)
        column.addSpacing(6)
        if card.figures:
            column.addWidget(plain_label("Ranges are 95% intervals, by patient.", "muted"))
        else:
            column.addWidget(plain_label("This card holds no measured figures.", "warning"))
        column.addStretch()
        self.setWidget(body)
