"""`workstation render`: an image as the viewer hangs and windows it."""

import argparse
from pathlib import Path

from PIL import Image

from workstation.domain.errors import WorkstationError
from workstation.imaging.files import render


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.png")
    parser.add_argument("--frame", type=int, default=1, help="of a multi-frame image, from 1")


def run(args: argparse.Namespace) -> int:
    try:
        pixels = render(args.file, frame=args.frame - 1)
    except WorkstationError as error:
        raise WorkstationError(f"{args.file}: {error}") from None
    if args.output.exists() and args.output.samefile(args.file):
        raise WorkstationError(f"{args.output} is the image itself; choose another name")
    args.output.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(args.output, "PNG", compress_level=1)
    return 0
