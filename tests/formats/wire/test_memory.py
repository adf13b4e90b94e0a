import gc
import json

import numpy as np
import pytest

from driftgauge.formats.wire import Decoder, Encoder
from tests.support.messages import NOW, decode

GOOD = Encoder("mod").encode(np.ones(8, np.float32), NOW, "cafe", "y" * 2000)
BAD = {
    "Latin-1 label": GOOD.replace(b"cafe", b"caf\xe9"),
    "Latin-1 model": GOOD.replace(b"mod", b"mo\xe9"),
    "long binary id": GOOD.replace(b"y" * 2000, b"\xe9" * 2000),
    "cut short": GOOD[:-9],
    "framed for a registry": b"\0\0\0\0\1" + GOOD[10:],
    "broken JSON": b"{x",
    "bad time": json.dumps({"model": "m", "embedding": [1], "timestamp": "x"}).encode(),
}


@pytest.mark.parametrize("bad", BAD.values(), ids=BAD)
def test_a_bad_message_leaves_no_cycle_that_would_hold_its_batch(bad):
    decoder = Decoder()
    decode([GOOD, bad], decoder)  # The first use of a library may leave cycles of its own.
    while gc.collect():  # Finalisers of other tests' garbage can leave more.
        pass
    gc.disable()
    try:
        assert len(decode([*[GOOD] * 10, bad], decoder).rejects) == 1
        assert gc.collect() == 0
    finally:
        gc.enable()
