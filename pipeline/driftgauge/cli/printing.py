"""Terminal output that several commands share. Results go to stdout, progress and remarks to stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


def plain(text: object) -> str:
    r"""Users' text with control characters escaped, so that it cannot steer the terminal.

    >>> print(plain("a\x1b[2J\nb"))
    a\x1b[2J\nb
    """
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def remark(text: object) -> None:
    click.echo(plain(text), err=True)


def print_json(value: object) -> None:
    """One line."""
    import msgspec

    click.echo(msgspec.json.encode(value))


def print_table(header: list[str], rows: list[list[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 10_000  # Never fold what a script will read.
    console.print(table)


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on a terminal. Yields a function of what is done and of the total, if that is known."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
