"""driftgauge's own verdict and the DriftLens paper's rule, as contenders beside the detectors."""

from driftgauge import defaults
from driftgauge.detectors import Reference, Rule
from driftgauge.detectors.protocol import Matrix
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events
from driftgauge.formats.files import events_from_arrays
from driftgauge.method.baseline import fit_baseline
from driftgauge.method.calibration import calibrate
from driftgauge.method.gauge import Gauge
from driftgauge.method.settings import CalibrationSettings, Method
from driftgauge.method.sizes import WindowSize
from driftgauge.method.verdict import Span

GAUGES: dict[str, Method] = {"driftgauge": "default", "driftlens": "paper"}


def fit_gauge(
    name: str, train: Events, history: Events, size: int, rule: Rule, components: int = defaults.COMPONENTS
) -> Gauge:
    """A gauge is calibrated whatever the rule's `threshold`."""
    if rule.against != "fixed":
        raise DriftgaugeError(f"{name} needs a fixed reference. Name the other detectors with --detector.")
    settings = CalibrationSettings(
        alpha=rule.alpha, resamples=rule.resamples, seed=rule.seed, method=GAUGES[name]
    )
    baseline = fit_baseline(lambda: [train], components, min(components, defaults.LABEL_COMPONENTS))
    return calibrate(baseline, [history], WindowSize(events=size), settings)


def drifts(gauge: Gauge, window: Events) -> bool:
    """The window's own verdict, with nothing carried over from others."""
    summary = gauge.summarise(gauge.project(window), None)
    return gauge.judge(summary, Span(0, len(window) - 1, None, None), None)[0].drift


def gauge_alarms(name: str, reference: Reference, batches: list[Matrix], rule: Rule) -> list[bool]:
    train, history = events_from_arrays(reference.rows), events_from_arrays(reference.history)
    gauge = fit_gauge(name, train, history, len(batches[0]), rule)
    return [drifts(gauge, events_from_arrays(batch)) for batch in batches]
