from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

import click

from driftgauge.cli import options
from driftgauge.cli.printing import plain, print_json, print_table

if TYPE_CHECKING:
    from driftgauge.formats.store import RevisionInfo


# The group reads the variables and hands its values down. Read here too, they would win over `models --store`.
_store = click.option("--store", help="The baseline store: a folder or an object-storage URL.")
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(invoke_without_command=True)
@options.store
@options.as_json
@click.pass_context
def models(context: click.Context, store: str, as_json: bool) -> None:
    """List, inspect and roll back baselines. With no command, list the models."""
    if context.invoked_subcommand is None:
        context.invoke(list_models, store=store, as_json=as_json)
    else:
        context.default_map = {context.invoked_subcommand: {"store": store, "as_json": as_json}}


@models.command("list")
@_store
@_as_json
def list_models(store: str, as_json: bool) -> None:
    """Each model's active revision, or else its newest."""
    from driftgauge.formats.store import Store

    baselines = Store(store)
    rows = []
    with _reading_on() as despite_damage:
        for model in baselines.models():
            with despite_damage():
                active = baselines.active(model)
                rows.append((baselines.info(model, active), bool(active)))
        _print(rows, as_json)


@models.command()
@click.argument("model")
@_store
@_as_json
def show(model: str, store: str, as_json: bool) -> None:
    """A model's revisions, and the settings and notes of the active one."""
    from driftgauge.formats.store import Store

    baselines = Store(store)
    baselines.require(model)
    active, rows = None, []
    with _reading_on() as despite_damage:
        with despite_damage():
            active = baselines.active(model)
        for number in baselines.numbers(model):
            with despite_damage():
                rows.append((baselines.info(model, number), number == active))
        _print(rows, as_json)
        if active and not as_json:
            with despite_damage():
                calibration = baselines.gauge(model, active).calibration
                settings = ", ".join(f"{name}={value}" for name, value in vars(calibration.settings).items())
                click.echo("\n".join(["", f"Revision {active}: {settings}", *map(plain, calibration.notes)]))


@models.command()
@click.argument("model")
@click.argument("revision", type=click.IntRange(min=1))
@_store
def activate(model: str, revision: int, store: str) -> None:
    """Put a calibrated revision into service."""
    from driftgauge.formats.store import Store

    Store(store).activate(model, revision)
    click.echo(f"Revision {revision} of {plain(model)} is active.")


@models.command()
@click.argument("model")
@_store
def rollback(model: str, store: str) -> None:
    """Return to the revision that was active before."""
    from driftgauge.formats.store import Store

    click.echo(f"Revision {Store(store).roll_back(model)} of {plain(model)} is active.")


@models.command()
@click.argument("model")
@_store
def retire(model: str, store: str) -> None:
    """Stop scoring a model. Its revisions stay."""
    from driftgauge.formats.store import Store

    Store(store).retire(model)
    click.echo(f"{plain(model)} has no active revision now.")


@contextmanager
def _reading_on() -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """A damaged file must not hide the others, since it is then that one looks. It fails the command at the end."""
    from driftgauge.formats.store import Unreadable

    damage: list[str] = []

    @contextmanager
    def despite_damage() -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            damage.append(str(error))

    yield despite_damage
    if damage:
        raise Unreadable("\n".join(dict.fromkeys(damage)))


def _print(revisions: list[tuple["RevisionInfo", bool]], as_json: bool) -> None:
    if as_json:
        for info, active in revisions:
            print_json({**vars(info), "active": active})
        return
    rows: list[list[object]] = []
    for info, active in revisions:
        state = "active" if active else "calibrated" if info.calibration else "fitted"
        sizes = [info.window or "-", info.dimension, info.labels, info.rows]
        rows.append(
            [info.model, info.revision, state, *sizes, f"{info.created:%Y-%m-%d %H:%M}Z", info.source]
        )
    print_table(
        ["model", "revision", "state", "window", "dimension", "labels", "rows", "created", "source"], rows
    )
