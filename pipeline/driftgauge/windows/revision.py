"""One stored version of a model's calibrated baseline."""

from dataclasses import dataclass

from driftgauge.method.gauge import Gauge


@dataclass(frozen=True)
class RevisionId:
    """Numbers start again in a store that is made anew. The checksum tells such revisions apart."""

    number: int
    checksum: str = ""


@dataclass(frozen=True)
class Revision:
    id: RevisionId
    gauge: Gauge
