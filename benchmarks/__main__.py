"""`make bench`: driftgauge, its peers and the hardware's floor, side by side on real Kafka."""

import os
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import click
import msgspec
from threadpoolctl import threadpool_info

from benchmarks.harness import OURS, Result
from tools.broker import Broker

SUITES = (
    "worker",
    "producer",
    "decoding",
    "files",
    "method",
    "commands",
    "latency",
    "wide",
    "scaling",
    "explanation",
)


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--json", "path", type=click.Path(path_type=Path), help="Save the results here.")
def main(suites: tuple[str, ...], path: Path | None) -> None:
    # Before numpy loads, here and in every process started from here.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    click.echo(f"BLAS kernels: {_kernels()}\n")
    results: list[Result] = []
    with ExitStack() as stack:
        bootstrap = os.environ.get("DRIFTGAUGE_TEST_BOOTSTRAP") or stack.enter_context(Broker()).address
        click.echo("| Path | Contender | CPU | Wall | CPU ÷ ours |\n|---|---|--:|--:|--:|")
        for suite in suites or SUITES:
            for result in import_module(f"benchmarks.{suite}").measure(bootstrap):
                _print(result)
                results.append(result)
                if path:
                    path.write_bytes(msgspec.json.format(msgspec.json.encode(results)))


def _kernels() -> str:
    """Most of our time is in BLAS, and little of the peers', so the kernels move the ratios."""
    import_module("numpy")
    return ", ".join(library.get("architecture") or library["internal_api"] for library in threadpool_info())


def _print(result: Result) -> None:
    title, ours = f"{result.path}, per {result.unit}", result.timings[OURS]
    for name, timing in result.timings.items():
        ratio = f"{timing.cpu / ours.cpu:.3g}" if name != OURS and ours.cpu else ""
        click.echo(f"| {title} | {name} | {_time(timing.cpu)} | {_time(timing.wall)} | {ratio} |")
        title = ""


def _time(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}" if seconds else ""


main()
