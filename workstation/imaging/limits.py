"""What a file may claim, and the one way in which reading it fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from workstation.domain.errors import UnreadableError, WorkstationError

MAX_PIXELS = 200_000_000  # in one frame; the largest mammograms have 26 million
MAX_FRAMES = 10_000
MAX_HEADER_BYTES = 32 << 20  # of a deflated DICOM file, once inflated
MAX_ARCHIVE_BYTES = 32 << 30  # unpacked, with the archives inside it
MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_DEPTH = 3
# Blank frames pack a thousand to one, so the ratio counts only once an archive is this large.
MAX_ARCHIVE_RATIO = 100
ARCHIVE_RATIO_FROM_BYTES = 256 << 20


def check_size(rows: int, columns: int, frames: int = 1) -> None:
    if min(rows, columns, frames) < 1:
        raise UnreadableError("The header gives the image no size")
    if rows * columns > MAX_PIXELS:
        raise UnreadableError(
            f"The image claims {columns} x {rows} pixels;"
            f" the limit is {MAX_PIXELS // 1_000_000} megapixels"
        )
    if frames > MAX_FRAMES:
        raise UnreadableError(f"The image claims {frames:,} frames; the limit is {MAX_FRAMES:,}")


def check_complete(found: int, expected: int) -> None:
    if found < expected:
        raise UnreadableError(f"Pixel data ends after {max(found, 0):,} of {expected:,} bytes")


@contextmanager
def readable(what: str) -> Iterator[None]:
    """Turns whatever a parser raises on a bad file into a message for the user.

    A parser's own words can quote the file, a patient's name included, so they are left out.
    """
    try:
        yield
    except WorkstationError:
        raise
    except MemoryError:
        raise UnreadableError(f"There is not enough memory to read {what}") from None
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableError(f"Cannot read {what}: {error.strerror}") from None
        raise UnreadableError(f"Cannot read {what}: it is damaged or cut short") from None
