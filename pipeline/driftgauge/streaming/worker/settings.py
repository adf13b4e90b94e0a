from dataclasses import dataclass
from typing import Literal

from driftgauge import defaults
from driftgauge.streaming.settings import Cluster


@dataclass(frozen=True, kw_only=True)
class WorkerSettings:
    cluster: Cluster
    group: str = defaults.GROUP
    topic: str = defaults.EVENTS_TOPIC
    drift_topic: str = defaults.DRIFT_TOPIC
    dead_letter_topic: str = defaults.DEAD_LETTER_TOPIC
    start: Literal["earliest", "latest"] = "earliest"
    commit_seconds: float = 1.0
    stale_seconds: float = 900.0

    @property
    def checkpoint_topic(self) -> str:
        return f"{self.group}-checkpoints"

    @property
    def topics(self) -> list[str]:
        return [self.topic, self.drift_topic, self.dead_letter_topic, self.checkpoint_topic]
