"""driftgauge's own verdict and the DriftLens paper's rule, as contenders beside the detectors."""

from driftgauge import defaults
from driftgauge.detectors import Reference, Rule
from driftgauge.detectors.protocol import Matrix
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
    train: Events,
    history: Events,
    size: int,
    settings: CalibrationSettings,
    components: int = defaults.COMPONENTS,
) -> Gauge:
    baseline = fit_baseline(lambda: [train], components, min(components, defaults.LABEL_COMPONENTS))
    return calibrate(baseline, [history], WindowSize(events=size), settings, lambda done, total: None)


def drifts(gauge: Gauge, window: Events) -> bool:
    """The window's own verdict, with nothing carried over from others."""
    summary = gauge.summarise(gauge.project(window), None)
    return gauge.judge(summary, Span(0, len(window) - 1, None, None), None)[0].drift


def gauge_alarms(name: str, reference: Reference, batches: list[Matrix], rule: Rule) -> list[bool]:
    settings = CalibrationSettings(
        alpha=rule.alpha, resamples=rule.resamples, seed=rule.seed, method=GAUGES[name]
    )
    train, history = events_from_arrays(reference.rows), events_from_arrays(reference.history)
    gauge = fit_gauge(train, history, len(batches[0]), settings)
    return [drifts(gauge, events_from_arrays(batch)) for batch in batches]
