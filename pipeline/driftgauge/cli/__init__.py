"""The `driftgauge` command: options and printing only.

Each command is the function of its name in the module of its name. It imports what it needs when it runs,
so that --help stays quick.
"""

import errno
import io
import sys
from importlib import import_module

import click

from driftgauge.errors import DriftgaugeError

COMMANDS = (
    "demo", "fit", "calibrate", "score", "produce", "worker", "monitor", "explain", "models", "doctor",
    "reference", "evaluate",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # Not every encoding has our bars, or users' labels.
        try:
            return super().invoke(ctx)
        except DriftgaugeError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            raise click.ClickException("The disk is full. Make room, and run this again.") from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="driftgauge")
def main() -> None:
    """Detect drift in a model's embeddings, in real time and without ground truth.

    Every option is also a variable: --label-components is DRIFTGAUGE_LABEL_COMPONENTS.
    """
