"""What the method says about one window. schemas/drift-record.avsc documents each field."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["scored", "too_few_events"]
LabelStatus = Literal["scored", "too_few_events", "unknown_label", "thin_baseline"]
Cause = Literal["label_shares", "within_labels", "outside_subspace", "distribution"]


@dataclass(frozen=True, kw_only=True)
class LabelVerdict:
    label: str
    count: int
    status: LabelStatus
    fdd: float | None = None
    threshold: float | None = None
    drift: bool = False
    scored: int = 0
    p_value: float | None = None
    effect: float | None = None
    baseline_share: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Verdict:
    count: int
    status: Status
    fdd: float | None = None
    threshold: float | None = None
    drift: bool = False
    alert: bool = False
    p_value: float | None = None
    effect: float | None = None
    cause: Cause | None = None
    onset_offset: int | None = None
    onset_time: int | None = None
    distances: dict[str, float] = field(default_factory=dict)
    labels: tuple[LabelVerdict, ...] = ()


@dataclass(frozen=True)
class Span:
    """Where a window lies in its partition. Times are None where events have none."""

    first_offset: int
    last_offset: int
    start_time: int | None
    end_time: int | None


def fdd_ratio(fdd: float | None, threshold: float | None) -> float | None:
    """Past 1, FDD is over its threshold. None for what was not scored."""
    return fdd / threshold if fdd is not None and threshold else None
