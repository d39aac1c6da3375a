"""Manifests as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from workstation.domain.errors import WorkstationError


@dataclass(frozen=True)
class Row:
    where: str  # such as "images.csv, row 7"
    cells: Mapping[str, str]

    def error(self, problem: str) -> WorkstationError:
        return WorkstationError(f"{self.where}: {problem}")

    def number(self, column: str) -> float:
        text = self.cells[column]
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.error(f"{column} is '{text}', which can be read two ways; use no comma")
        if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", text):
            raise self.error(f"{column} is '{text}', which is not a number")
        return float(text.replace(",", "."))


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows under the first line that names the required columns."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise WorkstationError(f"{path}, row {line}: not UTF-8; save it as CSV UTF-8") from error
    for delimiter in ",;\t|":
        try:
            records = list(
                csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            )
        except csv.Error as error:
            raise WorkstationError(f"{path}: {error}") from error
        lines = [[cell.strip() for cell in record] for record in records]
        for number, cells in enumerate(lines, 1):
            header = _as_header(cells)
            if set(required) <= set(header):
                return _rows(path, header, lines[number:], number + 1)
    raise WorkstationError(f"{path}: no row names the columns {', '.join(required)}")


def _as_header(line: Sequence[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in line]


def _rows(path: Path, header: list[str], lines: list[list[str]], first: int) -> list[Row]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise WorkstationError(f"{path}, row {first - 1}: two columns are named '{twice[0]}'")
    rows = []
    for number, line in enumerate(lines, first):
        if not any(line) or _as_header(line) == header:
            continue
        padded = line + [""] * len(header)
        row = Row(
            f"{path}, row {number}", {n: c for n, c in zip(header, padded, strict=False) if n}
        )
        if any(line[len(header) :]):
            raise row.error("more cells than columns; quote any cell that holds a comma")
        rows.append(row)
    return rows
