"""What the reader set, kept in the data folder between runs."""

import json
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QSettings, Signal

from workstation import paths

Value = TypeVar("Value")


class Settings(QObject):
    changed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._file = QSettings(str(paths.home() / "settings.ini"), QSettings.Format.IniFormat, self)

    def get(self, key: str, default: Value) -> Value:
        """The stored value, or `default` if there is none of the same type."""
        # JSON, because an INI file gives every value back as text.
        try:
            value: Any = json.loads(str(self._file.value(key)))
        except ValueError:
            return default
        if isinstance(default, float) and isinstance(value, int):
            value = float(value)
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: object) -> None:
        text = json.dumps(value)
        if self._file.value(key) != text:
            self._file.setValue(key, text)
            self.changed.emit(key)

    def sync(self) -> None:
        self._file.sync()
