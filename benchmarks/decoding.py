"""From files to windowed pixels, against pydicom's `pixel_array` and `apply_voi_lut`."""

import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydicom import uid

from benchmarks.mammograms import has_stock_decoder, read_the_stock_way, write_copies
from benchmarks.timing import Row, milliseconds
from workstation.imaging.files import open_image
from workstation.imaging.frame import Frame

_STUDIES = (("four views of 4096x3328", (4096, 3328), 4), ("5355x4915", (5355, 4915), 1))


def _fitted(frame: Frame) -> None:
    """The level that fills a screen of about 1,000 lines, windowed."""
    frame.show(frame.levels[frame.level_for(frame.grid().height / 1000)])


def _first_picture(paths: list[Path]) -> None:
    image = open_image(paths[0])
    _fitted(image.preview() or image.frame())


def _full_resolution(paths: list[Path]) -> None:
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda path: _fitted(open_image(path).frame()), paths))


def _longest_stall(paths: list[Path]) -> float:
    """The longest that this thread waits for its turn while another decodes, in milliseconds."""
    longest = 0.0
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(lambda: (_first_picture(paths), _full_resolution(paths)))
        while not work.done():
            start = time.perf_counter()
            time.sleep(0.001)
            longest = max(longest, time.perf_counter() - start)
        work.result()
    return 1000 * longest


def _stock(paths: list[Path], syntax: uid.UID, plugin: str) -> float | None:
    if not has_stock_decoder(syntax, plugin):
        return None
    return milliseconds(lambda: read_the_stock_way(paths, plugin), 1)


def _rows(folder: Path, name: str, shape: tuple[int, int], views: int) -> Iterator[Row]:
    wavelet = write_copies(folder, shape, uid.JPEG2000Lossless, views)
    lossless = write_copies(folder, shape, uid.JPEGLosslessSV1, views)
    # GDCM runs the same OpenJPEG as we do, on every core; pylibjpeg runs it on one.
    ours = milliseconds(lambda: _full_resolution(wavelet), 3)
    for plugin in ("pylibjpeg", "gdcm"):
        yield Row(
            f"JPEG 2000, full resolution, {name}, against {plugin}",
            ours,
            _stock(wavelet, uid.JPEG2000Lossless, plugin),
            target="2x, goal 2.5x",
        )
    yield Row(
        f"Lossless JPEG, full resolution, {name}, against gdcm",
        milliseconds(lambda: _full_resolution(lossless), 3),
        _stock(lossless, uid.JPEGLosslessSV1, "gdcm"),
        target="3x, goal 6x",
    )
    stall = max(_longest_stall(wavelet), _longest_stall(lossless))
    yield Row(f"Longest wait of another thread while decoding, {name}", stall, target="50 ms")


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return [row for study in _STUDIES for row in _rows(Path(folder), *study)]
