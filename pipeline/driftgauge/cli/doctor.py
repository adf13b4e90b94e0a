from typing import TYPE_CHECKING

import click

from driftgauge.cli import options
from driftgauge.cli.decoding import decoder
from driftgauge.cli.printing import plain, print_json
from driftgauge.cli.worker import settings

if TYPE_CHECKING:
    from driftgauge.formats.wire import Decoder
    from driftgauge.streaming.worker.settings import WorkerSettings

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red", "skip": None}


@click.command()
@options.store
@options.as_json
@settings
@decoder
def doctor(settings: "WorkerSettings", decoder: "Decoder", store: str, as_json: bool) -> None:
    """Check that a worker with these options could work.

    It looks at the connection, permissions, topics, store and the latest events. It changes nothing, and
    is safe beside running workers. It exits with 1 if a check fails.
    """
    from driftgauge.diagnosis.checks import diagnose

    failures = 0
    for finding in diagnose(settings, store, decoder):
        failures += finding.level == "fail"
        if as_json:
            print_json(finding)
        else:
            level = click.style(f"{finding.level:<4}", fg=_COLOURS[finding.level])
            text = f"\n{'':19}".join(map(plain, finding.text.split("\n")))
            click.echo(f"{level}  {finding.check:<11}  {text}")
    if failures:
        raise click.ClickException(f"Failed checks: {failures}.")
