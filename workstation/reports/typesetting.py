"""Sets the report's template with Typst. Text reaches it as data, never as markup."""

import json
import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

import typst
from noto_cjk_sans_jp_regular import FONT_PATH as CJK_FONT

from workstation.domain.errors import WorkstationError
from workstation.paths import RESOURCES
from workstation.reports.pictures import FONTS

_TEMPLATE = RESOURCES / "templates" / "report.typ"
_UNPRINTABLE = re.compile(r'the text `"(.*)"`')
_CONTROLS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\ufeff]")
_ISOLATE, _END_ISOLATE = "\u2068", "\u2069"


def to_pdf(words: dict[str, Any], drawings: dict[str, Any]) -> bytes:
    """PDF/A, which refuses a character that no font has, where plain PDF prints an empty box.

    The system's fonts are tried next. What they lack too is spelled out as its code point.
    """
    words, system_fonts = _each_text(words, _prepared), False
    while True:
        try:
            return _compile(words, drawings, system_fonts, pdf_standards="a-2b")
        except typst.TypstError as error:
            if system_fonts:
                words = _spelled_out(words, error)
            system_fonts = True


def to_pages(words: dict[str, Any], drawings: dict[str, Any], ppi: float) -> list[bytes]:
    """Each page as a PNG, for the screen."""
    pages = _compile(_each_text(words, _prepared), drawings, True, format="png", ppi=ppi)
    return pages if isinstance(pages, list) else [pages]


def _compile(words: object, drawings: object, system_fonts: bool, **options: Any) -> Any:
    inputs = {"words": json.dumps(words), "drawings": json.dumps(drawings)}
    fonts = _fonts(system_fonts)
    return typst.compile(_TEMPLATE.read_bytes(), font_paths=fonts, sys_inputs=inputs, **options)


@cache
def _fonts(system_fonts: bool) -> typst.Fonts:
    folders: list[Any] = [str(FONTS), str(CJK_FONT.parent)]
    return typst.Fonts(system_fonts, False, folders)


def _prepared(text: str) -> str:
    """A right-to-left line keeps its own order, and leaves that of its neighbours alone."""
    return "\n".join(
        f"{_ISOLATE}{line}{_END_ISOLATE}"
        if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in line)
        else line
        for line in _CONTROLS.sub(" ", text).split("\n")
    )


def _spelled_out(words: dict[str, Any], error: typst.TypstError) -> dict[str, Any]:
    named = "".join(_UNPRINTABLE.findall(error.diagnostic))
    named += "".join(chr(int(code, 16)) for code in re.findall(r"\\u\{(\w+)\}", named))
    table = {ord(letter): f"[U+{ord(letter):04X}]" for letter in named if not letter.isascii()}
    changed = _each_text(words, lambda text: text.translate(table))
    if changed == words:
        raise WorkstationError(f"The report could not be typeset: {error.message}") from error
    return changed | {"spelled_out": True}


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
