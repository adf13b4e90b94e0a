import os
import re
import signal
import subprocess
import sys
from urllib.request import urlopen

import pytest

DEMO = [sys.executable, "-m", "driftgauge", "demo"]


def test_the_demo_is_quiet_until_the_unseen_digit_comes_and_then_alerts():
    output = subprocess.run([*DEMO, "--windows", "20"], capture_output=True, text=True, check=True)
    lines = output.stdout.splitlines()[1:]
    assert len(lines) == 20
    assert not any("ALERT" in line for line in lines[:5])
    assert any("ALERT" in line and "labels: " in line for line in lines)
    assert "Traceback" not in output.stderr


def test_the_demo_serves_its_page_and_ctrl_c_leaves_nothing(tmp_path):
    with subprocess.Popen(
        DEMO,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        cwd=tmp_path,
        start_new_session=True,
    ) as demo:
        address = next(found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line)))
        next(line for line in demo.stdout if "0%" in line)
        with urlopen(address) as page:
            assert b"driftgauge" in page.read()
        demo.send_signal(signal.SIGINT)
        assert "Traceback" not in demo.communicate(timeout=20)[0]
    assert demo.returncode == 0
    assert not list(tmp_path.iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)
