"""The `workstation` command.

Each command is a module with `configure(parser)` and `run(args)`, imported only when it is used.
"""

import argparse
import importlib
import multiprocessing
import os
import sys
from collections.abc import Sequence

from workstation import NOTICE, __version__
from workstation.domain.errors import WorkstationError

COMMANDS = {
    "demo": ("demo", "open the app on generated studies, in a scratch database"),
    "analyze": ("analyze", "find lesions in files or folders; the database is left alone"),
    "render": ("render", "write an image as the viewer hangs and windows it"),
    "import": ("import_files", "copy files or folders into the patient database"),
    "list": ("list_studies", "list the studies in the database"),
    "report": ("report", "export a study's report"),
    "pacs": ("pacs", "echo, query, retrieve, send and receive on a DICOM network"),
    "backup": ("backup", "copy the database, the archive and local models"),
    "restore": ("restore", "put a backup back"),
    "models": ("models", "list, add and choose models"),
    "learn": ("learn", "adapt a model to the decisions in the database"),
    "train": ("train", "train a model from labelled sets"),
    "evaluate": ("evaluate", "judge a model on a test fold, or a recipe by cross-validation"),
}


def _parser(command: str | None) -> argparse.ArgumentParser:
    if command:
        return argparse.ArgumentParser(f"workstation {command}", description=COMMANDS[command][1])
    listing = "\n".join(f"  {name:10}{summary}" for name, (_, summary) in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "workstation",
        usage="workstation [PATH...] | workstation COMMAND ...",
        description=f"Read mammography, breast ultrasound and histology.\n{NOTICE}",
        epilog=f"commands (each takes --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"workstation {__version__}")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    multiprocessing.freeze_support()
    words = list(sys.argv[1:] if argv is None else argv)
    command = words.pop(0) if words and words[0] in COMMANDS else None
    module = importlib.import_module(
        f"workstation.cli.{COMMANDS[command][0] if command else 'app'}"
    )
    parser = _parser(command)
    module.configure(parser)
    try:
        return int(module.run(parser.parse_args(words)))
    except BrokenPipeError:  # piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (WorkstationError, OSError) as error:
        print(f"workstation: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
