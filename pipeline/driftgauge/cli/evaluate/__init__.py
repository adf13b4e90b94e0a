"""`evaluate`: one gauge on a use case, and the two studies' comparisons of detectors."""

import click

from driftgauge.cli.evaluate import paper, poster, splits, timing


class _SplitsByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["splits", *args]
        return super().parse_args(ctx, args)


@click.group(
    cls=_SplitsByDefault,
    commands=[splits.splits, paper.paper, paper.sensitivity, poster.poster, timing.timing],
    subcommand_metavar="FOLDER | COMMAND [ARGS]...",
)
def evaluate() -> None:
    """Measure how well drift is detected.

    `driftgauge evaluate FOLDER` is short for `driftgauge evaluate splits FOLDER`.
    """
