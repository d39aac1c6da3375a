"""An evaluation as tables of text."""

from collections import defaultdict
from statistics import fmean

from workstation.training.evaluation import Evaluation

Table = list[list[str]]  # the first row is the header
_COMPARED = ("accuracy", "auc", "sensitivity", "specificity", "precision")


def tables(evaluation: Evaluation) -> list[Table]:
    figures = evaluation.figures
    if len(figures) == 1:
        (only,) = figures.values()
        return [[["figure", "value"], *([name, str(value)] for name, value in only.items())]]
    rows = [[name, *(str(f.get(key, "")) for key in _COMPARED)] for name, f in figures.items()]
    factors = range(1, next(iter(figures)).count(" / ") + 1)
    means = [_mean_auc(evaluation, factor) for factor in factors] if len(factors) > 1 else []
    return [[["variant", *_COMPARED], *rows], *means]


def _mean_auc(evaluation: Evaluation, factor: int) -> Table:
    """Variants are named "stage / a / b": the stages against one other part of the name."""
    cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, figures in evaluation.figures.items():
        parts = name.split(" / ")
        for row in (parts[factor], "all") if "auc" in figures else ():
            cells[row][parts[0]].append(figures["auc"].value)
    order = sorted(cells, key=lambda row: row == "all")
    rows = [[row, *(f"{fmean(values):.3f}" for values in cells[row].values())] for row in order]
    return [["mean auc", *cells["all"]], *rows]


def as_text(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
