import os

import pytest


def need(present, reason):
    """Skip where a program is missing, except in CI, which must run everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
