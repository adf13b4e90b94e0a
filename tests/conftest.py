import os
import uuid
from pathlib import Path

import pytest

from tests.support.needs import need
from tools.broker import ROOT, Broker, missing_programs
from tools.rig import Rig


@pytest.fixture(scope="session")
def bootstrap():
    """The address of a real broker: DRIFTGAUGE_TEST_BOOTSTRAP, or one that lives as long as the tests."""
    if address := os.environ.get("DRIFTGAUGE_TEST_BOOTSTRAP"):
        yield address
        return
    need(not missing_programs(), "Apache Kafka needs Java and Maven")
    with Broker() as broker:
        yield broker.address


@pytest.fixture(scope="session")
def data():
    """The folder with real embeddings and the poster's tables."""
    folder = Path(os.environ.get("DRIFTGAUGE_DATA", ROOT.parent / "shared"))
    if not (folder / "embeddings").is_dir():
        pytest.skip("no evaluation data: set DRIFTGAUGE_DATA")
    return folder


@pytest.fixture
def unique():
    """A name for topics and groups that no other test uses."""
    return f"t{uuid.uuid4().hex[:10]}"


@pytest.fixture
def rig(bootstrap, tmp_path, request):
    """One partition, unless the test is marked `partitions(n)`."""
    marker = request.node.get_closest_marker("partitions")
    with Rig(bootstrap, tmp_path, *(marker.args if marker else ())) as rig:
        # Kafka's shortest session, so that a killed worker's partitions move soon.
        rig.environment |= {
            "DRIFTGAUGE_KAFKA_SESSION_TIMEOUT_MS": "6000",
            "DRIFTGAUGE_COMMIT_INTERVAL": "200ms",
        }
        yield rig
