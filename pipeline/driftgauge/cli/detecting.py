"""`score --detector`: its options, which reach the command as the argument `detection`, and its printing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from driftgauge import defaults
from driftgauge.cli import options
from driftgauge.cli.options import bundle, option
from driftgauge.cli.printing import print_json, remark
from driftgauge.errors import DriftgaugeError

if TYPE_CHECKING:
    from driftgauge.detectors import Rule
    from driftgauge.detectors.scoring import DetectorRecord
    from driftgauge.sources import Source

MAX_WINDOW = 100_000

RULE_OPTIONS = {
    "threshold": option(
        "--threshold",
        default="calibrated",
        type=click.Choice(["calibrated", "published"]),
        help="Calibrate the detector on the history, or use its authors' rule.",
    ),
    "against": option(
        "--against",
        default="fixed",
        type=click.Choice(["fixed", "previous"]),
        help="Have the detector compare each window with the reference, or with the window before.",
    ),
    "alpha": option(
        "--alpha",
        default=defaults.ALPHA,
        help="Share of clean windows that a calibrated detector may call drift.",
    ),
    "resamples": option("--resamples", default=1_000, help="Windows to draw for a detector's calibration."),
    "seed": options.seed,
}


@dataclass(frozen=True)
class Detection:
    detector: str
    window: int
    rule: "Rule"


def _detection(detector: str | None, window: str, **rule: Any) -> Detection | None:
    if detector is None:
        for name, flag in options.typed().items():
            if name in ("window", *rule):
                raise click.UsageError(
                    f"{flag} needs --detector. Without one, `driftgauge calibrate` decides."
                )
        return None

    from driftgauge.detectors import Rule
    from driftgauge.detectors.protocol import MIN_WINDOW
    from driftgauge.detectors.registry import detector_named

    detector_named(detector)
    if not (window.isdecimal() and MIN_WINDOW <= int(window) <= MAX_WINDOW):
        raise DriftgaugeError(
            f"A detector's --window is a count from {MIN_WINDOW} to {MAX_WINDOW:,}, not {window!r}."
        )
    return Detection(detector, int(window), Rule(**rule))


detecting = bundle(
    "detection",
    _detection,
    detector=option(
        "--detector",
        help="Test against the rows that `driftgauge reference` stored: mmd, lsdd, ks, cvm, syncstream-pca, "
        "syncstream-stat, scd, scd-bidirectional or scd-inverted.",
    ),
    window=option("--window", default=str(defaults.WINDOW), help="Rows per window of the detector."),
    **RULE_OPTIONS,
)


def score_rows(detection: Detection, source: "Source", model: str, store: str, as_json: bool) -> None:
    from driftgauge.detectors import DriftTest, Reference, scoring
    from driftgauge.formats.store import Store

    reference = Reference.load(Store(store), model)
    encoder = reference.encoder
    if encoder.columns and source.path:
        rows = scoring.encoded_chunks(encoder, source.table(encoder.columns))
    else:
        rows = scoring.encoded_events(encoder, source.events(model, encoder.width))
    test = DriftTest(detection.detector, reference, detection.rule)

    windows = drifts = 0
    for record in scoring.score(test, rows, detection.window, model, source.name):
        while test.notes:
            remark(test.notes.pop(0))
        if as_json:
            print_json(record)
            continue
        if not windows:
            click.secho(
                f"{'window':>12} {'rows':>7} {'statistic':>10} {'threshold':>10} {'p':>10}  verdict",
                bold=True,
            )
        click.echo(_line(record))
        windows, drifts = windows + 1, drifts + record.drift
    if not as_json:
        click.echo(f"{windows:,} windows: {drifts:,} with drift.")
    if text := source.skipped_remark():
        remark(text)


def _line(record: "DetectorRecord") -> str:
    values = (record.statistic, record.threshold, record.p_value)
    numbers = " ".join("-".rjust(10) if value is None else f"{value:10.4g}" for value in values)
    quiet = "too few rows" if record.statistic is None else "ok"
    verdict = click.style("drift", fg="yellow") if record.drift else quiet
    place = f"{record.partition}:{record.first_offset}"
    return f"{place:>12} {record.count:7} {numbers}  {verdict}{'  (partial)' * record.partial}"
