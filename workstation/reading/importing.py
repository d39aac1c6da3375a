"""Files into the archive and the database, one transaction a file. Safe to repeat or to kill."""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from workstation.domain.errors import UnreadableError, UnsupportedError, WorkstationError
from workstation.domain.image import ImageInfo, Modality
from workstation.domain.study import Attachment, Given
from workstation.imaging.discovery import Found, discover
from workstation.imaging.documents import Document, NotAnImageError
from workstation.imaging.files import read_info, stored_pixels
from workstation.reading.analysing import summarise_study
from workstation.reading.examining import suggest_modality
from workstation.reading.imported import Imported, ImportSummary, Outcome
from workstation.reading.jobs import explain
from workstation.records import archive, sources, worklist
from workstation.records.corrections import correct_image
from workstation.records.database import Database, StorageError
from workstation.records.filing import Filing
from workstation.records.identity import conflict, is_identified
from workstation.records.studies import info_of

__all__ = ["Gaps", "ImportSummary", "Imported", "Importer", "Outcome", "import_files", "survey"]


@dataclass(frozen=True)
class Gaps:
    """How many images there are, and how many of them lack each fact."""

    images: int
    patient: int
    modality: int
    side: int
    view: int
    unplaced: tuple[str, ...]  # those without a side or a view, for `Given.placed`
    proposed: Modality | None  # from the pixels of the first without a modality


def survey(paths: Sequence[Path], limit: int = 200) -> Gaps:
    """What the reader should be asked before an import, from its first `limit` files."""
    infos: dict[str, ImageInfo] = {}
    proposed = None
    with TemporaryDirectory() as scratch:
        for found in islice(_releasing(discover(paths, Path(scratch))), limit):
            with suppress(WorkstationError):
                info = infos[found.name] = read_info(found.path)
                if info.modality is None and proposed is None:
                    proposed = suggest_modality(found.path, info)
    no_side = {name for name, info in infos.items() if info.side is None}
    no_view = {n for n, i in infos.items() if not i.view and i.modality in (None, Modality.MG)}
    return Gaps(
        images=len(infos),
        patient=sum(not is_identified(info.patient) for info in infos.values()),
        modality=sum(info.modality is None for info in infos.values()),
        side=len(no_side),
        view=len(no_view),
        unplaced=tuple(name for name in infos if name in no_side or name in no_view),
        proposed=proposed,
    )


def import_files(
    db: Database, paths: Sequence[Path], given: Given | None = None
) -> Iterator[Imported]:
    """A result is on the disk when it is yielded. Only a fault of the storage ends the import."""
    origin = hashlib.sha256(b"\0".join(os.fsencode(Path(path).absolute()) for path in paths))
    importer = Importer(db, Filing(db, given or Given(), origin.hexdigest()))
    with _scratch(db) as scratch:
        for found in _releasing(discover(paths, scratch)):
            yield from importer.take(found)
    yield from importer.finish()


class Importer:
    def __init__(self, db: Database, filing: Filing) -> None:
        self._db, self._filing = db, filing
        self._early: list[tuple[str, Document]] = []  # met before any image of their study

    def take(self, found: Found) -> list[Imported]:
        name = found.name.encode(errors="replace").decode()
        if found.error:
            return [Imported(name, Outcome.FAILED, message=found.error)]
        try:
            return [self._take_image(found, name)]
        except StorageError:
            raise
        except NotAnImageError as error:
            if error.document and error.document.study_uid:
                if listed := self._attach(name, error.document):
                    return [listed]
                self._early.append((name, error.document))
                return []
            outcome = Outcome.FAILED if found.named and not error.document else Outcome.SKIPPED
            return [Imported(name, outcome, message=str(error))]
        except Exception as error:
            outcome = Outcome.SKIPPED if isinstance(error, UnsupportedError) else Outcome.FAILED
            return [Imported(name, outcome, message=str(explain(error)))]

    def finish(self) -> Iterator[Imported]:
        for name, document in self._early:
            message = f"Not an image ({document.kind}), and no image of its study is here."
            yield self._attach(name, document) or Imported(name, Outcome.SKIPPED, message=message)

    def _attach(self, name: str, document: Document) -> Imported | None:
        listed = Attachment(document.kind, document.title, document.text)
        study_id = self._filing.attach(
            listed, document.patient, document.study_uid, document.sop_uid
        )
        if study_id is None:
            return None
        message = f"Not an image ({document.kind}); it is listed with its study."
        return Imported(name, Outcome.SKIPPED, study_id, message=message)

    def _take_image(self, found: Found, name: str) -> Imported:
        db = self._db
        source = sources.fingerprint(found.path)
        known = sources.image_from(db, source)
        if known and archive.path_of(db, known["hash"]).is_file():
            return self._met_again(known, name)
        header = read_info(found.path)
        with archive.stage(db, found.path) as staged:
            if sources.fingerprint(found.path) != source:
                raise UnreadableError("The file changed while it was copied. Import it again.")
            result = None
            while result is None:
                result = self._file(staged, header, name, "" if found.temporary else source)
        return result

    def _file(
        self, staged: archive.Staged, header: ImageInfo, name: str, source: str
    ) -> Imported | None:
        """None if another instance has filed a like image meanwhile: then look again."""
        db = self._db
        alike = sources.images_like(db, staged.hash, header.sop_uid)
        same = next((row for row in alike if self._is_same(row, staged, header)), None)
        if same and (same["hash"] != staged.hash or archive.is_intact(db, staged.hash)):
            with db.write():
                return self._remembered(source, self._met_again(same, name))
        with archive.placing(db, staged):
            now = sources.images_like(db, staged.hash, header.sop_uid)
            if same := next((row for row in now if row["hash"] == staged.hash), None):
                return self._remembered(source, self._met_again(same, name))
            if len(now) > len(alike):
                archive.take_back(db, staged)
                return None
            study_id, image_id, remark = self._filing.add(header, name, staged.hash)
            if alike:
                remark = f"{remark} Another image has the same UID but differs. Both are kept."
            result = Imported(name, Outcome.ADDED, study_id, image_id, remark.strip())
            return self._remembered(source, result)

    def _remembered(self, source: str, result: Imported) -> Imported:
        if source:
            sources.remember(self._db, source, result.image_id)
        return result

    def _is_same(self, row: sqlite3.Row, staged: archive.Staged, new: ImageInfo) -> bool:
        """The same bytes, or one instance sent again in another encoding."""
        if row["hash"] == staged.hash:
            return True
        path = archive.path_of(self._db, row["hash"])
        try:
            old = read_info(path)
            return (
                _essentials(old) == _essentials(new)
                and not conflict(old.patient, new.patient)
                and all(
                    np.array_equal(stored_pixels(path, frame), stored_pixels(staged.path, frame))
                    for frame in range(new.frames)
                )
            )
        except WorkstationError:
            return False

    def _met_again(self, row: sqlite3.Row, name: str) -> Imported:
        """Nothing is doubled, but what the reader gives this time fills what is still unknown."""
        db, given, study_id = self._db, self._filing.given, row["study_id"]
        known = info_of(row)
        filled = given.fill(known, name)
        if replace(filled, study_date=known.study_date) != known:
            with db.write():
                facts = {"modality": filled.modality, "side": filled.side, "view": filled.view}
                correct_image(db, row["id"], "import", **facts)
                summarise_study(db, study_id)
        self._filing.resume(study_id, known)
        message = ""
        if is_identified(given.patient):
            owner = worklist.entry(db, study_id).patient
            if conflict(owner, given.patient) or not is_identified(owner):
                message = f"Already in study {study_id}, under another patient; it stays there."
        return Imported(name, Outcome.DUPLICATE, study_id, row["id"], message)


def _essentials(info: ImageInfo) -> tuple[object, ...]:
    return info.shape, info.frames, info.side, info.view, info.hanging, info.for_processing


def _releasing(files: Iterable[Found]) -> Iterator[Found]:
    for found in files:
        yield found
        if found.temporary:
            found.path.unlink(missing_ok=True)


@contextmanager
def _scratch(db: Database) -> Iterator[Path]:
    """Zips are unpacked inside the private folder, where `archive.sweep` finds leftovers."""
    folder = archive.scratch_path(db)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder)
