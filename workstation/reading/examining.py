"""One file to one analysis, whatever goes wrong. The database plays no part."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from workstation.domain.analysis import Analysis, Status
from workstation.domain.errors import CancelledError, UnsupportedError
from workstation.domain.image import ImageInfo, Modality
from workstation.reading.jobs import Progress, explain

if TYPE_CHECKING:
    from workstation.analysis.model import Model

_DECODED = 0.3  # the share of an analysis that reading the file stands for


def examine(
    path: Path,
    info: ImageInfo,
    model_for: Callable[[Modality], "Model"],
    progress: Progress | None = None,
    remedy: str = "Say what it is to have it analysed.",
) -> Analysis:
    """`remedy` tells the user how to give a modality that `info` lacks."""
    from workstation.analysis.pipeline import analyse
    from workstation.imaging.files import load_picture

    report = progress or (lambda _: None)
    try:
        if info.unsupported:
            raise UnsupportedError(info.unsupported)
        if info.modality is None:
            raise UnsupportedError(f"{_unnamed(path, info)} {remedy}")
        report(0.05)
        picture = load_picture(path, info)
        report(_DECODED)
        model = model_for(info.modality)
        return analyse(picture, model, lambda done: report(_DECODED + (1 - _DECODED) * done))
    except CancelledError:
        raise
    except Exception as error:
        return failure(error)


def failure(error: Exception) -> Analysis:
    status = Status.UNSUPPORTED if isinstance(error, UnsupportedError) else Status.FAILED
    return Analysis(status, error=str(explain(error)))


def suggest_modality(path: Path, info: ImageInfo) -> Modality | None:
    from workstation.analysis.modality import propose_modality
    from workstation.imaging.files import load_picture

    return propose_modality(load_picture(path, info))


def _unnamed(path: Path, info: ImageInfo) -> str:
    guess = suggest_modality(path, info)
    hint = f"suggest {guess.display_name.lower()} ({guess})" if guess else "suggest none"
    return f"The file does not name its modality; its pixels {hint}."
