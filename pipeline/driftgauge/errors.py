"""The errors that users see. Each message names the cause and the remedy."""


class DriftgaugeError(Exception):
    """Bad input or bad use. The command line prints the message and no traceback."""


class Unavailable(DriftgaugeError):
    """A broker, store or registry cannot answer now. A running worker waits and tries again."""
