"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from driftgauge import defaults

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def option(flag: str, *names: str, **settings: Any) -> Decorator:
    """A click option that is also a DRIFTGAUGE_* variable."""
    variable = "DRIFTGAUGE_" + flag.split("/")[0].removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_default=True, **settings)


def output(flag: str, *endings: str, help: str) -> Decorator:
    """A file to write. It is checked before the work, and by its ending, lest a slip overwrite data."""

    def check(_context: click.Context, _parameter: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in endings:
            raise click.BadParameter(f"the name must end in {' or '.join(endings)}.")
        if path and not path.parent.is_dir():
            raise click.BadParameter(f"there is no folder {str(path.parent)!r}.")
        return path

    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    return option(flag, type=kind, callback=check, help=help)


def bundle(name: str, build: Callable[..., object], **options: Decorator) -> Decorator:
    """Several options that reach the command as the one argument `name`, made by `build(**values)`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def bundled(**values: Any) -> Any:
            value = build(**{key: values.pop(key) for key in options})
            return command(**values, **{name: value})

        decorated: Callable[..., Any] = bundled
        for add_option in reversed(options.values()):
            decorated = add_option(decorated)
        return decorated

    return decorate


def typed() -> dict[str, str]:
    """The flags on the command line, by name. Variables do not count: they may be set for other commands."""
    context = click.get_current_context()
    return {
        param.name: param.opts[0]
        for param in context.command.params
        if param.name and context.get_parameter_source(param.name) is ParameterSource.COMMANDLINE
    }


model = option("--model", required=True, help="The model's name.")
store = option(
    "--store", default=defaults.STORE, help="The baseline store: a folder or an object-storage URL."
)
as_json = option("--json", "as_json", is_flag=True, help="Print JSON.")
seed = option("--seed", default=defaults.SEED, type=click.IntRange(min=0), help="Seed of every random draw.")
topic = option("--topic", default=defaults.EVENTS_TOPIC, help="The topic of embedding events.")
drift_topic = option("--drift-topic", default=defaults.DRIFT_TOPIC, help="The topic of drift records.")
host = option("--host", default=defaults.HOST, help="The address to listen on.")
