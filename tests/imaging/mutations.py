"""Damages generated files and reads them: `python -m tests.imaging.mutations [COUNT [SEED]]`.

Reading must end in a picture or in a message, soon, under a memory cap. A file that was cut, or a
PNG damaged in any way, may give only the picture that it gave before.
"""

import faulthandler
import io
import random
import struct
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from pydicom import uid

from tests import builders
from workstation.domain.errors import WorkstationError
from workstation.imaging.discovery import discover
from workstation.imaging.files import load_picture, open_image
from workstation.imaging.tags import list_tags

MEMORY_CAP = 3 << 30
SECONDS_A_FILE = 30


def originals(folder):
    """Small files of every kind, by name."""
    twelve, eight = builders.breast((40, 32)), builders.breast((40, 32), 8)
    colour = np.dstack([eight, eight // 2, 255 - eight])
    rich = {
        "PixelPaddingValue": 0,
        "RescaleSlope": 1,
        "ViewCodeSequence": [builders.code("399162004", "cranio-caudal")],
    }
    for syntax in builders.SYNTAXES:
        pixels = colour if syntax == uid.JPEGBaseline8Bit else twelve
        fixed = {"SOPInstanceUID": "2.25.3", "SeriesInstanceUID": "2.25.4"}
        builders.write_dicom(folder / syntax.keyword, pixels, syntax, **rich, **fixed)
    builders.write_dicom(folder / "frames", np.stack([twelve] * 3), uid.JPEGLosslessSV1, **fixed)
    tall = builders.breast((2600, 6))  # long enough for reduced decoding
    builders.write_dicom(folder / "tall", tall, uid.JPEG2000Lossless, **fixed)
    regions = [builders.scan_region(0, 0, 31, 39)]
    builders.write_ultrasound(folder / "us", colour, SequenceOfUltrasoundRegions=regions, **fixed)
    for name, pixels in (("grey", eight), ("deep", twelve), ("colour", colour)):
        (folder / f"{name}.png").write_bytes(imagecodecs.png_encode(pixels))
    Image.fromarray(colour).convert("P").save(folder / "palette.png")
    for suffix in ("jpg", "pgm", "bmp"):
        Image.fromarray(eight).save(folder / f"grey.{suffix}")
    tifffile.imwrite(folder / "tiled.tif", twelve, tile=(16, 16), compression="lzw")
    files = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.png"), files["grey.png"], zipfile.ZIP_DEFLATED)
    return files | {"study.zip": packed.getvalue()}


def mutate(rng, data):
    how = rng.choice(["cut", "flip", "flip", "number", "drop", "insert"])
    at = rng.randrange(len(data) if rng.random() < 0.5 else min(len(data), 1100))
    if how == "cut":
        return how, data[:at]
    changed = bytearray(data)
    if how == "flip":
        for place in [at, *(rng.randrange(len(data)) for _ in range(rng.randrange(3)))]:
            changed[place] ^= 1 << rng.randrange(8)
    elif how == "number":
        extreme = rng.choice([0, 1, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF])
        changed[at : at + 4] = struct.pack(rng.choice(["<L", ">L"]), extreme)
    elif how == "drop":
        del changed[at : at + rng.randint(1, 64)]
    else:
        changed[at:at] = rng.randbytes(rng.randint(1, 64))
    return how, bytes(changed)


def read(path):
    """The last frame's picture, or None where a message came instead."""
    with tempfile.TemporaryDirectory() as scratch:
        for found in discover([path], Path(scratch)):
            if found.error:
                return None
            try:
                image = open_image(found.path)
                list_tags(found.path)
                image.preview()
                frame = image.frame()
                frame.show(frame.levels[-1], frame.dragged(frame.windows[0], 0.1, 2))
                return load_picture(found.path, frame=image.info.frames - 1).pixels
            except WorkstationError:
                return None
    return None


def main(count=10_000, seed=0):
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    faulthandler.enable()
    rng, outcomes = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as temporary:
        files, path, whole = originals(Path(temporary)), Path(temporary) / "mutant", {}
        for name, data in files.items():
            path.write_bytes(data)
            whole[name] = read(path)
            assert whole[name] is not None, name
        for number in range(count):
            name = rng.choice(list(files))
            how, data = mutate(rng, files[name])
            path.write_bytes(data)
            faulthandler.dump_traceback_later(SECONDS_A_FILE, exit=True)
            picture = read(path)
            same = picture is not None and np.array_equal(picture, whole[name])
            checked = how == "cut" or name.endswith((".png", ".zip"))
            assert picture is None or same or not checked, f"mutation {number}: {how} of {name}"
            outcomes["refused" if picture is None else "unharmed" if same else "changed"] += 1
    faulthandler.cancel_dump_traceback_later()
    print(f"{count} mutations:", ", ".join(f"{n} {what}" for what, n in sorted(outcomes.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
