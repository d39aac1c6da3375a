"""`workstation demo`"""

import argparse
import os
from tempfile import TemporaryDirectory

from workstation.cli.app import open_window


def configure(parser: argparse.ArgumentParser) -> None:
    """The demo has no options."""


def run(args: argparse.Namespace) -> int:
    with TemporaryDirectory(prefix="workstation-demo-", ignore_cleanup_errors=True) as scratch:
        os.environ["WORKSTATION_HOME"] = scratch
        return open_window(demo=True)
