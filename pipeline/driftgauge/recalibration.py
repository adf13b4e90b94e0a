"""The check that keeps a new calibration from learning a drift as normal."""

from driftgauge.formats.store import Store, Unreadable
from driftgauge.sources import Source

CHANCE = 1e-4
"""How rarely clean history may be refused for its number of drifting windows."""


def objection(store: Store, model: str, history: Source) -> str | None:
    """Score the history under the active revision, and say what speaks against calling it clean."""
    from scipy.special import bdtrc

    try:
        active = store.active_revision(model)
    except Unreadable as error:
        return f"the active revision cannot vouch for the history ({error})"
    if active is None:
        return None
    number = active.id.number
    windows = drifts = alerts = 0
    for record in history.score(model, active):
        windows += record.status == "scored"
        drifts += record.drift
        alerts += record.alert
    if not windows:
        return f"the history fills no window of active revision {number}, which so cannot vouch for it"
    rate = min(1.0, 2 * active.gauge.calibration.settings.alpha)  # Thresholds come from a finite sample.
    if alerts or (drifts and bdtrc(drifts - 1, windows, rate) < CHANCE):
        return (
            f"active revision {number} sees drift in {drifts:,} of the history's {windows:,} windows, "
            f"and alerts on {alerts:,}"
        )
    return None
