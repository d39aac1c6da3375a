"""A file's format, by its first bytes."""

import re
from enum import Enum
from pathlib import Path

from workstation.domain.errors import UnreadableError
from workstation.imaging.limits import readable


class Format(Enum):
    # First, because a DICOM preamble may hold a TIFF header. Without a preamble, a data set
    # starts with a low element of group 2, 8, 0x10 or 0x28, in either byte order.
    DICOM = rb".{128}DICM|[\x02\x08\x10\x28]\0[\0-\x70]\0|\0\x08\0[\0-\x70][A-Z]{2}"
    PNG = rb"\x89PNG\r\n\x1a\n"
    JPEG = rb"\xff\xd8\xff"
    TIFF = rb"II[*+]\0|MM\0[*+]"
    PGM = rb"P[2356]\s+[#\d]"
    BMP = rb"BM.{4}\0{4}"
    ZIP = rb"PK(\x03\x04|\x05\x06)"


def format_of(path: Path) -> Format | None:
    with readable("the file"):
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise UnreadableError("This is not a file")
        with path.open("rb") as file:
            start = file.read(132)
    if not start:
        raise UnreadableError("The file is empty")
    return next((kind for kind in Format if re.match(kind.value, start, re.DOTALL)), None)
