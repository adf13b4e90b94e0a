import time

from click.testing import CliRunner

from driftgauge.cli import main


def run(*arguments, code=0, env=None):
    """Run the command line in this process and check its exit code."""
    result = CliRunner().invoke(main, [str(a) for a in arguments], env=env, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def eventually(condition, seconds=60):
    """Wait until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(0.1)
    return value
