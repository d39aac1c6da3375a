import json

import pytest

from workstation.domain.errors import WorkstationError
from workstation.reading.results_file import ResultsFile

FIRST = {"file": "a.png", "status": "ok", "model": "m 1"}
SECOND = {"file": "b.png", "status": "ok", "model": "m 1"}


def text(*lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


def test_a_cut_at_any_byte_resumes_to_the_same_file(tmp_path):
    path, whole = tmp_path / "out.jsonl", text(FIRST, SECOND)
    for size in range(len(whole) + 1):
        path.write_text(whole[:size])
        with ResultsFile(path) as results:
            for line in (FIRST, SECOND):
                if results.model_of(f"./{line['file']}") is None:
                    results.add(line)
        assert path.read_text() == whole


def test_a_retried_file_keeps_one_line(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_text(text({"file": "a.png", "status": "failed"}, SECOND) + "\0" * 9)
    with ResultsFile(path) as results:
        assert results.model_of("a.png") is None
        results.add(FIRST)
    assert path.read_text() == text(SECOND, FIRST)


@pytest.mark.parametrize(
    "content",
    [
        b"my notes",
        b"file,label\na.png,benign\n",
        b'{"file": "mine"}',
        b'{"name": "x"}\n',
        b"[1]\n",
        b"{\n}",
        b"\0" * 200,
        b"\x89PNG\r\n\x1a\n\xff",
        text(FIRST).encode() + b"a remark\n",
    ],
)
def test_another_file_is_left_alone(tmp_path, content):
    (tmp_path / "theirs").write_bytes(content)
    with pytest.raises(WorkstationError, match="left as it is"):
        ResultsFile(tmp_path / "theirs")
    assert (tmp_path / "theirs").read_bytes() == content
