"""Reports and other DICOM objects that came with the study and hold no image."""

from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QVBoxLayout, QWidget

from workstation.domain.study import Attachment, Study
from workstation.ui.context import Context
from workstation.ui.rows import joined


class Documents(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._documents: tuple[Attachment, ...] = ()
        self.choice = QComboBox()
        self.choice.setAccessibleName("Document")
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        column = QVBoxLayout(self)
        column.addWidget(self.choice)
        column.addWidget(self.text)
        self.choice.currentIndexChanged.connect(self._show_text)
        context.identity_changed.connect(self._show_text)

    def show_study(self, study: Study | None) -> None:
        documents = study.documents if study else ()
        if documents != self._documents:
            self._documents = documents
            self.choice.clear()
            self.choice.addItems([joined(each.kind, each.title) for each in documents])

    def _show_text(self) -> None:
        if self.choice.currentIndex() < 0:
            self.text.clear()
        elif self._context.identity_hidden:
            self.text.setPlainText("Hidden with the identity, since it may name the patient.")
        else:
            text = self._documents[self.choice.currentIndex()].text
            self.text.setPlainText(text or "This object holds no text that can be shown here.")
