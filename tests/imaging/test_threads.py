import sys
import threading
import time

import pytest
from pydicom import uid

from tests.builders import breast, encode
from workstation.imaging import codecs, jpeg2000


@pytest.mark.parametrize(
    ("syntax", "decode"),
    [
        (uid.JPEG2000Lossless, jpeg2000.decode),
        (uid.JPEG2000Lossless, lambda data: jpeg2000.decode_reduced(data, 1)),
        (uid.JPEGLosslessSV1, codecs.decode_jpeg),
        (uid.JPEGLSLossless, codecs.decode_jpeg_ls),
    ],
)
def test_decoders_let_other_threads_run(syntax, decode):
    """With forced switching off, this thread runs during a decode only if the GIL is let go."""
    data, decoding, seen = encode(breast((700, 600)), syntax), [], []

    def work():
        for _ in range(200):
            decoding.append(True)
            decode(data)
            decoding.clear()
            if seen:
                return

    decode(data)
    interval, worker = sys.getswitchinterval(), threading.Thread(target=work)
    sys.setswitchinterval(600)
    try:
        worker.start()
        while worker.is_alive():
            seen += decoding
            time.sleep(0.001)
    finally:
        sys.setswitchinterval(interval)
    assert seen
