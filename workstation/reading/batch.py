"""Analyse many files, here or on a cluster. Each ends as one line of JSON; no database is used."""

import hashlib
import os
import re
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from workstation import parallel
from workstation.analysis.catalogue import Catalogue
from workstation.analysis.model import Model
from workstation.domain.analysis import Analysis, Candidate, Status
from workstation.domain.errors import UnsupportedError, WorkstationError
from workstation.domain.image import ImageInfo, Modality
from workstation.domain.study import Given
from workstation.imaging.discovery import Found, discover
from workstation.imaging.documents import NotAnImageError
from workstation.imaging.files import read_info
from workstation.imaging.hanging import hung
from workstation.reading.examining import examine, failure

Line: TypeAlias = dict[str, Any]

_MOST_FINDINGS = 10
_loading = threading.Lock()


@dataclass(frozen=True)
class Batch:
    """What to do with each file. It travels to workers, so its paths are absolute."""

    models: Path  # the folder of local models
    modality: Modality | None = None
    model: str = ""  # a name or a folder; else each modality's chosen model
    overlays: Path | None = None
    dicom_out: Path | None = None

    def model_for(self, modality: Modality) -> Model:
        catalogue = Catalogue(self.models)
        with _loading:  # or each thread would load a copy
            return catalogue.find(self.model) if self.model else catalogue.for_modality(modality)

    def would_use_another(self, title: str, path: Path) -> bool:
        """Whether the file would now go to another model than the one of this title."""
        if self.model:
            return self._titles[None] != title
        if self._titles.get(self.modality) == title or title not in self._installed:
            return False
        return self._titles.get(self.info_of(path).modality, title) != title

    @cached_property
    def _titles(self) -> dict[Modality | None, str]:
        if self.model:
            return {None: self.model_for(Modality.MG).card.title}
        titles: dict[Modality | None, str] = {}
        for modality in Modality:
            with suppress(WorkstationError):
                titles[modality] = self.model_for(modality).card.title
        return titles

    @cached_property
    def _installed(self) -> set[str]:
        return {card.title for card in Catalogue(self.models).cards()}

    def info_of(self, path: Path) -> ImageInfo:
        return hung(Given(modality=self.modality).fill(read_info(path)))

    def has_outputs(self, found: Found) -> bool:
        stem = output_stem(found.name)
        return (not self.overlays or (self.overlays / f"{stem}.png").exists()) and (
            not self.dicom_out or (self.dicom_out / f"{stem}-sr.dcm").exists()
        )


def run_batch(
    batch: Batch,
    paths: Sequence[str],
    skip: Callable[[Found], bool] = lambda _: False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[Line, None, None]:
    """One line for each file that `skip` lets through, in the order of the files."""
    for folder in filter(None, (batch.overlays, batch.dicom_out)):
        folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:

        def wanted() -> Iterator[Found]:
            for found in discover(paths, Path(scratch)):
                if _is_output(batch, found) or skip(found):
                    _release(found)
                else:
                    yield replace(found, path=found.path.absolute())

        work = partial(_analyse_file, batch, Path.cwd())
        for found, line in parallel.stream(work, wanted(), jobs, scheduler):
            _release(found)
            yield line


def output_stem(name: str, start: Path = Path()) -> str:
    """The file's own name, made safe, and a digest of its whole path, so that no two collide."""
    whole = os.fsencode(os.path.abspath(start / name))  # noqa: PTH100 (links are not followed)
    readable = re.sub(r"[^\w-]+", "_", Path(name).stem)[:48]
    return f"{readable}-{hashlib.sha256(whole).hexdigest()[:16]}"


def line_of(name: str, analysis: Analysis) -> Line:
    line: Line = {"file": name, "status": str(analysis.status)}
    if analysis.status != Status.OK:
        return line | {"error": analysis.error}
    line |= {
        "model": analysis.model,
        "label": analysis.label and str(analysis.label),
        "score": _rounded(analysis.score),
        "findings": [_finding(candidate) for candidate in analysis.candidates[:_MOST_FINDINGS]],
    }
    extras = {"unfamiliar": analysis.unfamiliar, "density": analysis.density}
    return line | {key: value for key, value in extras.items() if value}


def _analyse_file(batch: Batch, start: Path, found: Found) -> Line:
    if found.error:
        return line_of(found.name, Analysis(Status.FAILED, error=found.error))
    try:
        info = batch.info_of(found.path)
        analysis = examine(found.path, info, batch.model_for, remedy="Give --modality.")
    except NotAnImageError as error:
        analysis = failure(UnsupportedError(str(error)) if error.document else error)
    except Exception as error:
        analysis = failure(error)
    if analysis.status == Status.OK and (batch.overlays or batch.dicom_out):
        try:
            _write_outputs(batch, found.path, info, analysis, output_stem(found.name, start))
        except Exception as error:
            reason = f"Analysed, but its results could not be written: {failure(error).error}"
            analysis = Analysis(Status.FAILED, error=reason)
    return line_of(found.name, analysis)


def _write_outputs(
    batch: Batch, path: Path, info: ImageInfo, analysis: Analysis, stem: str
) -> None:
    """Each file gets its name only when it is whole."""
    from workstation.analysis.segments import segment

    segments = segment(analysis.evidence) if analysis.evidence else None
    if batch.overlays:
        from workstation.reports.overlay import write_overlay

        with TemporaryDirectory(prefix=".", dir=batch.overlays) as draft:
            write_overlay(path, info, analysis, segments, picture := Path(draft, "overlay.png"))
            picture.replace(batch.overlays / f"{stem}.png")
    if batch.dicom_out:
        from workstation.reports.dicom.algorithm import write_algorithm_results

        with TemporaryDirectory(prefix=".", dir=batch.dicom_out) as draft:
            written = write_algorithm_results(path, info, analysis, segments, Path(draft))
            kinds = {file.name.partition("-")[0].lower(): file for file in written}
            for kind in {"image", "seg", "heat"} - kinds.keys():  # an earlier run's
                (batch.dicom_out / f"{stem}-{kind}.dcm").unlink(missing_ok=True)
            for kind in sorted(kinds, key=lambda kind: kind == "sr"):  # resuming looks for the SR
                kinds[kind].replace(batch.dicom_out / f"{stem}-{kind}.dcm")


def _is_output(batch: Batch, found: Found) -> bool:
    """The output folders may lie among the input."""
    if found.named or not re.search(r"-[0-9a-f]{16}(\.png|-\w+\.dcm)$", found.path.name):
        return False
    return found.path.parent.resolve() in (batch.overlays, batch.dicom_out)


def _release(found: Found) -> None:
    if found.temporary:
        found.path.unlink(missing_ok=True)


def _finding(candidate: Candidate) -> Line:
    return {
        "x": round(candidate.point[0]),
        "y": round(candidate.point[1]),
        "outline": [[round(x), round(y)] for x, y in candidate.outline.rings[0]],
        "score": _rounded(candidate.score),
        "malignancy": _rounded(candidate.malignancy),
        "marked": bool(candidate.marked),
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), 5)
