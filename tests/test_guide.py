"""docs/guide.md, run as a reader would run it."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.commands import eventually
from tools.broker import ROOT, free_port
from tools.rig import Rig


def test_the_guide_leads_to_an_alert(bootstrap, tmp_path):
    guide = (ROOT / "docs" / "guide.md").read_text()
    for source, name in re.findall(r"```python\n(# (\S+)\n.*?)```", guide, re.DOTALL):
        (tmp_path / name).write_text(source)
    addresses, *commands = re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)

    with Rig(bootstrap, tmp_path) as rig:
        own = rig.environment | {"DRIFTGAUGE_METRICS_PORT": str(free_port())}
        del own["DRIFTGAUGE_STORE"]
        assert set(re.findall(r"(\w+)=", addresses)) <= set(own)  # Ours replace the reader's.
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        with subprocess.Popen(
            ["bash", "-ec", "".join(commands)],
            cwd=tmp_path,
            env=os.environ | own | {"PATH": path},
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as shell:
            try:
                output, _ = shell.communicate(timeout=240)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)
        assert shell.returncode == 0, output
        records = eventually(rig.records)

    print(output)
    assert re.search(r'^driftgauge_alert\{.*model="digits".* 1', output, re.MULTILINE)
    assert "14 windows" in output
    assert "ALERT" in output
    assert not any(record.alert for record in records[:6])
    assert all(record.drift for record in records[6:])
    assert records[-1].alert
    assert (tmp_path / "driftgauge-store").is_dir()
