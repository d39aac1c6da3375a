"""mRMR against the `mrmr-selection` package (the bench extra), under the same criterion.

The package needs minutes for all 200 picks, so `run` stops it early. For the whole comparison:
python -m benchmarks.mrmr
"""

import importlib.util
import time

import numpy as np

from benchmarks.timing import Row

_SAMPLES, _FEATURES, _PICKS = 550, 7000, 200  # a training part of BUSI, and three networks


def _features() -> tuple[np.ndarray, np.ndarray]:
    """Correlated and rectified, as a network's are."""
    random = np.random.default_rng(0)
    labels = random.integers(3, size=_SAMPLES)
    causes = random.normal(size=(_SAMPLES, 60)) + random.normal(0, 0.4, (3, 60))[labels]
    mixed = causes @ random.normal(size=(60, _FEATURES)) / 8
    return (mixed + random.normal(size=mixed.shape)).clip(0), labels


def run(stock_picks: int = 15) -> list[Row]:
    if not all(map(importlib.util.find_spec, ("mrmr", "pandas"))):
        return []
    import pandas
    from mrmr import mrmr_classif

    from workstation.training.published.selection import MRMR

    samples, labels = _features()
    frame, series = pandas.DataFrame(samples), pandas.Series(labels)
    start = time.process_time()
    ours = MRMR(_PICKS).fit(samples, labels).selected_
    middle = time.process_time()
    theirs = mrmr_classif(frame, series, stock_picks, n_jobs=1, show_progress=False)
    end = time.process_time()
    if ours[:stock_picks].tolist() != theirs:
        raise AssertionError(f"The picks differ: {ours.tolist()} against {theirs}")
    what = f"mRMR, {_PICKS} of {_FEATURES:,} features (stock: the same first {stock_picks})"
    return [Row(what, middle - start, end - middle, "CPU s", "10x")]


if __name__ == "__main__":
    for row in run(_PICKS):
        print(f"{row.what}: {row.ours:.2f} against {row.stock:.0f} {row.unit}")
