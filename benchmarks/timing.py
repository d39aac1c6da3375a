"""What every benchmark shares. Each module has `run() -> list[Row]`."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    stock: float | None = None  # the stock way, measured in the same run
    unit: str = "ms"
    target: str = ""


def milliseconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median time of `work`, after one run to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)
