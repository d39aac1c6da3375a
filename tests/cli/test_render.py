import numpy as np
from PIL import Image

from tests.builders import LAYOUTS, write_mammogram
from workstation.cli.main import main
from workstation.imaging.files import open_image


def test_render_writes_what_the_viewer_shows(tmp_path):
    path = write_mammogram(tmp_path / "a", "R", "MLO", layout=LAYOUTS[5], WindowWidth=None)
    assert main(["render", str(path), "-o", str(tmp_path / "out.png")]) == 0
    image = open_image(path)
    frame = image.frame()
    with Image.open(tmp_path / "out.png") as written:
        assert written.size == (80, 96)
        assert np.array_equal(written, image.info.hanging.apply(frame.show(frame.levels[0])))


def test_a_bad_file_gets_a_message_and_no_picture(tmp_path, capsys):
    (tmp_path / "a.dcm").touch()
    assert main(["render", str(tmp_path / "a.dcm"), "-o", str(tmp_path / "out.png")]) == 1
    assert "a.dcm: The file is empty" in capsys.readouterr().err
    assert not (tmp_path / "out.png").exists()


def test_the_source_is_never_overwritten(tmp_path):
    path = write_mammogram(tmp_path / "a")
    before = path.read_bytes()
    assert main(["render", str(path), "-o", str(path)]) == 1
    assert path.read_bytes() == before
