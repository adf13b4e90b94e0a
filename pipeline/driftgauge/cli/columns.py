"""Options that say how to read a file of embeddings. They reach a command as the argument `columns`."""

from typing import Any

from driftgauge.cli.options import bundle, option


def _columns(encoding: str, **names: Any) -> object:
    from driftgauge.formats.files import Columns

    return Columns(encoding=encoding, **{key.removesuffix("_column"): name for key, name in names.items()})


columns = bundle(
    "columns",
    _columns,
    embedding_column=option(
        "--embedding-column",
        help="A file's column of vectors, or one column per dimension: 'dim_*', 'a,b,c', 'first:last'.",
    ),
    label_column=option("--label-column", help="A file's column of predicted labels; '' for none."),
    time_column=option("--time-column", help="A file's column of event times; '' for none."),
    id_column=option("--id-column", help="A file's column of event ids; '' for none."),
    model_column=option("--model-column", help="Read only the rows where this column equals --model."),
    encoding=option("--encoding", default="utf-8", help="The encoding of a CSV, TSV or JSON Lines file."),
)
