"""Progress on a terminal. Nothing is drawn when standard error goes elsewhere."""

import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO, TypeVar

T = TypeVar("T")


def counted(items: Iterable[T], what: str) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, what, unit=" files", leave=False)


@contextmanager
def fraction_bar(what: str) -> Iterator[Callable[[float], None]]:
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {remaining} left"
    with tqdm(desc=what, total=1.0, bar_format=layout, leave=False, disable=None) as bar:

        def show(done: float) -> None:
            bar.update(done - bar.n)

        yield show


def say(text: str, stream: TextIO | None = None) -> None:
    """Print above the bar, at once. A name cannot send control codes to the terminal."""
    stream = stream or sys.stdout
    text = "".join("?" if unicodedata.category(c) == "Cc" else c for c in text)
    text = text.encode(stream.encoding or "utf-8", "replace").decode(stream.encoding or "utf-8")
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(text, stream)
    else:
        print(text, file=stream)
    stream.flush()
