import io
import os
import zipfile
from pathlib import Path

import pytest
from pydicom.fileset import FileSet

from tests.builders import dataset, write_dicom
from workstation.imaging import limits
from workstation.imaging.discovery import discover
from workstation.imaging.documents import NotAnImageError
from workstation.imaging.files import read_info


@pytest.fixture
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture
def find(scratch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *paths: list(discover(paths, scratch))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def test_folders_are_walked_in_order_without_litter_or_repeats(find):
    for name in ("b/2", "b/1", "a.dcm", ".DS_Store", "__MACOSX/x", "b/._1", "b/Thumbs.db"):
        write_dicom(Path("scans") / name)
    Path("scans/b/loop").symlink_to("..")
    Path("scans/link").symlink_to("b/2")
    found = find("scans", "scans/a.dcm")
    assert [f.path.as_posix() for f in found] == ["scans/a.dcm", "scans/b/1", "scans/b/2"]
    assert not any(f.error or f.named or f.temporary for f in found)


def test_a_file_named_before_its_folder_comes_once_and_a_missing_one_is_still_reported(find):
    found = find(write_dicom("scans/a"), write_dicom("scans/b").parent, "scans/gone")
    assert [(f.path.name, bool(f.error)) for f in found] == [
        ("a", False),
        ("b", False),
        ("gone", True),
    ]


def test_what_has_nothing_to_read_is_reported_and_the_rest_goes_on(find):
    Path("empty").mkdir()
    os.mkfifo("pipe")
    Path("cut.zip").write_bytes(zipped({"a": b"x" * 100})[:60])
    found = find("missing", "empty", "pipe", "cut.zip", write_dicom("a"))
    expected = ["No such file", "no files", "not a file", "cut short", ""]
    assert all(words in f.error for words, f in zip(expected, found, strict=True))
    assert not found[-1].error


def test_archives_open_with_the_names_that_the_user_knows(find):
    image = write_dicom("a").read_bytes()
    inner = zipped({"c": image})
    members = {"Иванова/b.dcm": image, "__MACOSX/._b.dcm": b"x", "inner.zip": inner}
    Path("study").write_bytes(zipped(members))
    found = find("study")
    assert [f.name for f in found] == ["study/inner.zip/c", "study/Иванова/b.dcm"]
    assert all(f.temporary and f.path.read_bytes() == image for f in found)


def test_a_damaged_member_fails_alone(find):
    data = zipped({"a": b"first member", "b": b"second"}, zipfile.ZIP_STORED)
    Path("z.zip").write_bytes(data.replace(b"first", b"wrong"))
    assert [bool(f.error) for f in find("z.zip")] == [True, False]


def test_an_office_document_is_a_stray_file(find):
    Path("letter.docx").write_bytes(zipped({"[Content_Types].xml": "", "word/media/a.png": "x"}))
    assert [f.name for f in find("letter.docx")] == ["letter.docx"]


@pytest.mark.parametrize("name", ["../out", "a/../../out", "/out", "..\\out", "C:\\out"])
def test_a_path_that_climbs_out_refuses_the_archive(find, scratch, name):
    Path("z.zip").write_bytes(zipped({"a": b"x", name: b"x"}))
    (found,) = find("z.zip")
    assert "climbs out" in found.error
    assert not list(scratch.iterdir())


def test_a_zip_bomb_is_refused_before_anything_is_unpacked(find, scratch):
    with (
        zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("zeros", "w") as member,
    ):
        for _ in range(257):
            member.write(bytes(1 << 20))
    (found,) = find("bomb.zip")
    assert "100 times its size" in found.error
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("limit", ["MAX_ARCHIVE_FILES", "MAX_ARCHIVE_BYTES"])
def test_inner_archives_count_towards_the_limits(find, monkeypatch, limit):
    inner = zipped({str(n): b"x" * 100 for n in range(30)})
    monkeypatch.setattr(limits, limit, 40 if "FILES" in limit else 2 * len(inner) + 4000)
    Path("z.zip").write_bytes(zipped({"1.zip": inner, "2.zip": inner}))
    found = find("z.zip")
    assert len(found) == 31
    assert "limit" in found[-1].error


def test_nesting_is_limited(find):
    data = b"x"
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        data = zipped({"z": data})
    Path("z").write_bytes(data)
    (found,) = find("z")
    assert "nested" in found.error


def test_a_disc_opens_by_its_index_or_its_folder_in_either_case(find):
    disc = FileSet()
    for _ in range(3):
        disc.add(dataset())
    disc.write("disc")
    for path in sorted(Path("disc").rglob("*"), reverse=True):
        path.rename(path.with_name(path.name.lower()))
    index, *images = find("disc")
    assert [f.path for f in find("disc/dicomdir")] == [f.path for f in images]
    assert len({read_info(f.path).sop_uid for f in images}) == 3
    with pytest.raises(NotAnImageError, match="DICOMDIR"):
        read_info(index.path)
    images[0].path.unlink()
    assert ["lacks it" in f.error for f in find("disc/dicomdir")] == [True, False, False]
