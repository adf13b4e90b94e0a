from typing import TYPE_CHECKING, Any

import click

from driftgauge import defaults
from driftgauge.cli import options
from driftgauge.cli.options import bundle, option
from driftgauge.cli.printing import plain, progress, remark
from driftgauge.cli.source import reading, source
from driftgauge.cli.threads import use_one_thread
from driftgauge.errors import DriftgaugeError

if TYPE_CHECKING:
    from driftgauge.formats.store import Store
    from driftgauge.method.settings import CalibrationSettings
    from driftgauge.sources import Source


def _settings(alert_budget: str, **values: Any) -> "CalibrationSettings":
    from driftgauge.method.settings import CalibrationSettings
    from driftgauge.method.sizes import parse_duration

    return CalibrationSettings(alert_budget_ms=parse_duration(alert_budget), **values)


settings = bundle(
    "settings",
    _settings,
    alpha=option("--alpha", default=defaults.ALPHA, help="Share of clean windows that may be called drift."),
    alert_budget=option(
        "--alert-budget", default=defaults.ALERT_BUDGET, help="Allow one false alert in this time."
    ),
    alert_budget_windows=option(
        "--alert-budget-windows",
        default=defaults.ALERT_BUDGET_WINDOWS,
        help="Where events have no times, allow one false alert in this many windows.",
    ),
    min_effect=option("--min-effect", default=defaults.MIN_EFFECT, help="A smaller change never alerts."),
    ignore_label_shares=option(
        "--ignore-label-shares", is_flag=True, help="A pure change of label shares is not drift."
    ),
    distances=option(
        "--distance",
        "distances",
        multiple=True,
        type=click.Choice(["mahalanobis", "kullback_leibler", "bhattacharyya", "jensen_shannon"]),
        help="Report this distance beside FDD. May be repeated.",
    ),
    method=option(
        "--method",
        default="default",
        type=click.Choice(["default", "paper"]),
        help="paper is the DriftLens rule, for reproduction: balanced windows, FDD only.",
    ),
    resamples=option("--resamples", default=defaults.RESAMPLES, help="Windows to draw from the history."),
    seed=options.seed,
)


@click.command()
@options.model
@options.store
@option("--window", default=str(defaults.WINDOW), help="Events per window, or a length of time such as 1m.")
@option("--grace", default=defaults.GRACE, help="How long a time window waits for late events.")
@option("--revision", default="newest", help="Whose baseline to calibrate: newest, active or a number.")
@option("--activate/--no-activate", default=True, help="Put the new revision into service.")
@option(
    "--accept-drift",
    is_flag=True,
    help="Activate even if this history drifts, differs from the active revision's, or was fitted on.",
)
@settings
@source
def calibrate(
    source: "Source",
    settings: "CalibrationSettings",
    model: str,
    store: str,
    window: str,
    grace: str,
    revision: str,
    activate: bool,
    accept_drift: bool,
) -> None:
    """Set thresholds from clean history, and put them into service.

    SOURCE is a file or kafka://HOST:PORT/TOPIC, with other events than the baseline was fitted on.
    """
    from driftgauge.formats.store import Store
    from driftgauge.method.calibration import calibrate as calibrate_events
    from driftgauge.method.sizes import WindowSize
    from driftgauge.recalibration import objection

    use_one_thread()
    size = WindowSize.parse(window, grace)
    baselines = Store(store)
    baseline = baselines.baseline(model, _number(baselines, model, revision))
    with reading(source, "Calibrating") as advance:
        history = source.events(model, baseline.dimension)
        gauge = calibrate_events(baseline, history, size, settings, advance)
    saved = baselines.save(model, gauge, source.name)
    click.echo(
        f"Calibrated {plain(model)} as revision {saved}: windows of {size}, {gauge.calibration.rows:,} events."
    )
    for note in gauge.calibration.notes:
        remark(note)
    if not activate:
        click.echo(
            f"Try it with `driftgauge score --revision {saved}`, then run `driftgauge models activate`."
        )
        return
    with progress("Checking the history") as source.on_progress:
        reason = None if accept_drift else gauge.calibration.doubt or objection(baselines, model, source)
    if reason:
        raise DriftgaugeError(
            f"Revision {saved} is stored but not active: {reason}. Calibrate on clean history or, "
            "to accept this as the new normal, pass --accept-drift."
        )
    baselines.activate(model, saved)
    click.echo(f"Revision {saved} is active.")


def _number(store: "Store", model: str, revision: str) -> int | None:
    if revision == "newest":
        return None
    if revision.isdecimal() and int(revision):
        return int(revision)
    if revision != "active":
        raise click.BadParameter("give newest, active or a number.", param_hint="--revision")
    if active := store.active(model):
        return active
    raise DriftgaugeError(f"Model {model!r} has no active revision. Calibrate its newest one by hand first.")
