"""The PDF's figures and its breast diagram, as SVG."""

import base64
import io
import math
from collections.abc import Sequence
from html import escape

from PIL import Image

from workstation.domain.image import Side
from workstation.domain.report import Lesion
from workstation.imaging.resample import resize
from workstation.reports.pictures import INK, Figure, label_place

_ACCENT = "#1f4e79"
_RADIUS = 60
_CENTRES = {Side.RIGHT: (85, 84), Side.LEFT: (255, 84)}  # as the reader faces the patient
# Clock positions on a left breast, for a lesion that has only a region.
_HOURS = {"upper outer": 1.5, "lower outer": 4.5, "lower inner": 7.5, "upper inner": 10.5}
_NEAR_NIPPLE = ("central", "retroareolar")
_BREAST_RADIUS_MM = 110


def picture(shown: Figure, longest: int, labelled: bool = True) -> str:
    """A figure as a JPEG of at most `longest` pixels under vector outlines."""
    rows, columns = shown.pixels.shape[:2]
    unit = max(rows, columns) / 100
    packed = io.BytesIO()
    small = resize(shown.pixels, min(1.0, longest / max(rows, columns)))
    Image.fromarray(small).save(packed, "JPEG", quality=88)
    parts = [embedded("jpeg", base64.b64encode(packed.getvalue()).decode(), columns, rows)]
    parts.append('<g transform="translate(0.5 0.5)" stroke-linejoin="round">')
    for mark in shown.marks:
        path = " ".join(f"M{' '.join(f'{x},{y}' for x, y in r)}Z" for r in mark.outline.rings)
        for colour, width in (("black", 0.9), (f"rgb{INK}", 0.5)):
            parts.append(
                f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width * unit}"/>'
            )
        if labelled:
            x, y = label_place(shown, mark, 6 * unit)
            parts.append(_badge(x, y, 3.4 * unit, mark.label, f"rgb{INK}", "black"))
    return svg(columns, rows, [*parts, "</g>"])


def embedded(kind: str, data: str, width: int, height: int) -> str:
    return (
        f'<image width="{width}" height="{height}" preserveAspectRatio="none" '
        f'href="data:image/{kind};base64,{escape(data)}"/>'
    )


def svg(width: int, height: int, parts: Sequence[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'font-family="Noto Sans" text-anchor="middle">{"".join(parts)}</svg>'
    )


def diagram(lesions: Sequence[Lesion]) -> str:
    """Both breasts as clock faces, with a numbered dot for each lesion whose place is known."""
    parts = [part for side in Side for part in _clock_face(side)]
    taken: list[tuple[float, float]] = []
    for lesion in {lesion.number: lesion for lesion in lesions if dot(lesion)}.values():
        x, y = dot(lesion) or (0, 0)
        while any(math.dist((x, y), other) < 13 for other in taken):
            y += 4
        taken.append((x, y))
        parts.append(_badge(x, y, 8, str(lesion.number), _ACCENT, "white"))
    return svg(340, 182, parts)


def dot(lesion: Lesion) -> tuple[float, float] | None:
    """Where a lesion goes on the diagram. A half of the breast is too vague for a dot."""
    details = lesion.details
    if lesion.side is None:
        return None
    x, y = _CENTRES[lesion.side]
    region = details.quadrant.replace("axillary tail", "upper outer")
    hours = details.clock or _HOURS.get(region, 0) * (1 if lesion.side == Side.LEFT else -1)
    if not hours:
        return (x, y) if region in _NEAR_NIPPLE else None
    share = min(max((details.nipple_mm or 65) / _BREAST_RADIUS_MM, 0.25), 0.85)
    reach = _RADIUS * (1.1 if details.quadrant == "axillary tail" else share)
    return x + reach * math.sin(hours * math.pi / 6), y - reach * math.cos(hours * math.pi / 6)


def _clock_face(side: Side) -> list[str]:
    (x, y), r = _CENTRES[side], _RADIUS
    parts = [
        f'<circle cx="{x}" cy="{y}" r="{r}" fill="#f3f6f9" stroke="#66717d"/>',
        f'<path d="M{x - r},{y}h{2 * r}M{x},{y - r}v{2 * r}" stroke="#c5ccd3" stroke-width=".7"/>',
        f'<circle cx="{x}" cy="{y}" r="9" fill="#e2e7ec" stroke="#66717d" stroke-width=".7"/>',
        f'<circle cx="{x}" cy="{y}" r="2.5" fill="#66717d"/>',
        f'<text x="{x}" y="178" font-size="13" font-weight="bold">{side.name.title()}</text>',
    ]
    for hour, (dx, dy) in {12: (0, -1), 3: (1, 0), 6: (0, 1), 9: (-1, 0)}.items():
        place = f'x="{x + dx * (r + 9)}" y="{y + dy * (r + 9) + 4}"'
        parts.append(f'<text {place} font-size="11" fill="#66717d">{hour}</text>')
    return parts


def _badge(x: float, y: float, radius: float, label: str, fill: str, ink: str) -> str:
    return (
        f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{fill}"/>'
        f'<text x="{x}" y="{y + 0.47 * radius}" font-size="{1.3 * radius}" font-weight="bold" '
        f'fill="{ink}">{escape(label)}</text>'
    )
