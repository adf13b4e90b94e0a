import pytest

from tests.deploy import image


@pytest.fixture(scope="session")
def venv(tmp_path_factory):
    """The project with the image's dependencies, and no others."""
    return image.install(tmp_path_factory.mktemp("source"))
