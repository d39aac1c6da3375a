"""Pieces that the Network page's tabs share."""

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QWidget,
)

from workstation.pacs.settings import Tls
from workstation.ui.labels import button


class ServerChoice(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Server")
        self.setPlaceholderText("No server set up")
        self.setMinimumWidth(160)

    def offer(self, names: list[str]) -> None:
        chosen = self.currentText()
        self.clear()
        self.addItems(names)
        self.setCurrentIndex(names.index(chosen) if chosen in names else 0)


class TlsFields:
    """Adds its rows to a form."""

    def __init__(self, form: QFormLayout, no_authority: str, no_certificate: str) -> None:
        self.enabled = QCheckBox("Encrypt with TLS")
        form.addRow("", self.enabled)
        self.authority = self._file_row(form, "Authority", no_authority)
        self.certificate = self._file_row(form, "Our certificate", no_certificate)
        self.key = self._file_row(form, "Our key", "Empty: in the certificate's file")

    def _file_row(self, form: QFormLayout, label: str, hint: str) -> QLineEdit:
        field = QLineEdit(placeholderText=hint)
        field.setAccessibleName(label)

        def browse() -> None:
            path, _ = QFileDialog.getOpenFileName(field, f"{label} (PEM)", field.text())
            field.setText(path or field.text())

        holder = QWidget()
        line = QHBoxLayout(holder)
        line.setContentsMargins(0, 0, 0, 0)
        line.addWidget(field)
        line.addWidget(button("Browse…", browse))
        holder.setEnabled(False)
        self.enabled.toggled.connect(holder.setEnabled)
        form.addRow(label, holder)
        return field

    def show(self, tls: Tls) -> None:
        self.enabled.setChecked(tls.enabled)
        self.authority.setText(tls.authority)
        self.certificate.setText(tls.certificate)
        self.key.setText(tls.key)

    def value(self) -> Tls:
        paths = (field.text().strip() for field in (self.authority, self.certificate, self.key))
        return Tls(self.enabled.isChecked(), *paths)
