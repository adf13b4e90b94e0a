from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftgauge.cli import options
from driftgauge.cli.options import bundle, option
from driftgauge.cli.printing import plain, remark
from driftgauge.cli.source import reading, source

if TYPE_CHECKING:
    from driftgauge.detectors import Preparation
    from driftgauge.sources import Source

categories = option(
    "--categories",
    default="one-hot",
    type=click.Choice(["one-hot", "ordinal", "target"]),
    help="How to encode a table's categorical columns.",
)
scaling = option(
    "--scaling",
    type=click.Choice(["standard", "minmax", "none"]),
    help="How to scale features.  [default: standard for a table, else none]",
)


def _preparation(**values: Any) -> "Preparation":
    from driftgauge.detectors import Preparation

    return Preparation(**values)


preparation = bundle(
    "preparation",
    _preparation,
    ignore=option("--ignore", multiple=True, help="A table's column that is no feature. May be repeated."),
    categorical=option(
        "--categorical", multiple=True, help="A column of numbers that are categories. May be repeated."
    ),
    categories=categories,
    target=option("--target", help="The column of outcomes, for --categories target. It is never a feature."),
    scaling=scaling,
    components=option(
        "--pca", "components", type=click.IntRange(min=1), help="Keep this many principal components."
    ),
)


@click.command()
@options.model
@options.store
@option("--table", is_flag=True, help="SOURCE has a column for each feature, of numbers or categories.")
@option(
    "--history",
    type=click.Path(exists=True, path_type=Path),
    help="A file of other clean rows, in order of arrival, to calibrate on.  [default: half of SOURCE]",
)
@option(
    "--max-rows",
    default=20_000,
    type=click.IntRange(8, 1_000_000),
    help="Keep a random sample of SOURCE of this size, and as many of the history's last rows.",
)
@options.seed
@preparation
@source
def reference(
    source: "Source",
    preparation: "Preparation",
    model: str,
    store: str,
    table: bool,
    history: Path | None,
    max_rows: int,
    seed: int,
) -> None:
    """Store the rows that `score --detector` compares windows with.

    SOURCE is a file or kafka://HOST:PORT/TOPIC. Encoders and scaling are fitted on it, and stored with it.
    """
    import numpy as np

    from driftgauge.detectors import Reference
    from driftgauge.detectors.sampling import keep
    from driftgauge.formats.files import Columns
    from driftgauge.formats.store import Store
    from driftgauge.sources import file_source

    def read(origin: "Source", rng: np.random.Generator | None) -> Any:
        vectors = ({"rows": events.embeddings} for events in origin.events(model))
        with reading(origin, "Reading"):
            kept, seen = keep(origin.table() if table else vectors, max_rows, rng)
        if seen > max_rows:
            remark(f"Kept {max_rows:,} of the {seen:,} rows of {origin.name}. --max-rows changes that.")
        return kept if table else kept["rows"]

    references = Store(store)
    references.prepare(model)
    data = read(source, np.random.default_rng(seed))
    later = read(file_source(history, source.columns or Columns()), None) if history else None
    fitted = Reference.fit(data, later, preparation, seed)
    fitted.save(references, model)

    click.echo(
        f"Stored the reference of {plain(model)}: {len(fitted.rows):,} rows of {fitted.rows.shape[1]:,} features, "
        f"and {len(fitted.history):,} rows of history."
    )
    for kind, columns in (("Numeric", fitted.encoder.numeric), ("Categorical", fitted.encoder.categorical)):
        if columns:
            click.echo(f"{kind}: {', '.join(plain(column.name) for column in columns)}.")
    for doubt in fitted.doubts(data):
        remark(doubt)
