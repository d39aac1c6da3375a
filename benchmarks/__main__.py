"""Print the speed table: `python -m benchmarks [NAME...]`, on an idle machine."""

import importlib
import multiprocessing
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor

import benchmarks


def main(names: list[str]) -> None:
    print("| Measure | Ours | Stock | Ratio | Target |\n|---|---|---|---|---|")
    found = (module.name for module in pkgutil.iter_modules(benchmarks.__path__))
    for name in names or [name for name in found if name != "__main__"]:
        run = getattr(importlib.import_module(f"benchmarks.{name}"), "run", None)
        if run is None:
            continue
        # A process each, so that one benchmark's memory and threads cannot colour the next.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rows = pool.submit(run).result()
        for row in rows:
            ours, stock = (
                "" if value is None else f"{value:,.{0 if value >= 20 else 1}f} {row.unit}"
                for value in (row.ours, row.stock)
            )
            ratio = "" if row.stock is None else f"{row.stock / row.ours:.1f}x"
            print(f"| {row.what} | {ours} | {stock} | {ratio} | {row.target} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
