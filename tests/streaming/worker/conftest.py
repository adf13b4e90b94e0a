import pytest

from tools.rig import Rig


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
