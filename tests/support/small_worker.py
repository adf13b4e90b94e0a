"""The command line with room for only MAX_MODELS models, so that a test need not store thousands."""

import os

from driftgauge import limits
from driftgauge.cli import main

if __name__ == "__main__":
    limits.MAX_MODELS = int(os.environ["MAX_MODELS"])
    main()
