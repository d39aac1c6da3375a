"""Training curves, a JSON line a step."""

import json
from pathlib import Path

CURVES = "curves.jsonl"
Curves = dict[str, dict[int, float]]


def record(folder: Path, step: int, **values: float) -> None:
    line = {"step": step} | {name: round(float(value), 5) for name, value in values.items()}
    with (folder / CURVES).open("a", encoding="utf-8") as file:
        print(json.dumps(line), file=file)


def read_curves(folder: Path) -> Curves:
    """Each curve's value by step. A step that a resumed run repeated counts once."""
    curves: Curves = {}
    path = folder / CURVES
    for line in path.read_text(encoding="utf-8").splitlines() if path.exists() else []:
        values = json.loads(line)
        step = values.pop("step")
        for name, value in values.items():
            curves.setdefault(name, {})[step] = value
    return curves
