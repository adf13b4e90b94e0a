"""Quix Streams with its own count windows, which survive a restart as ours do."""

import json
import uuid

import common
from common import job
from quixstreams import Application

score, decode, tally = common.authors_scorer(), common.decoder(), common.Tally()


def measure_drift(window: dict) -> bytes:
    distances = score(*common.columns(window["value"]))
    tally.scored(len(window["value"]))
    return json.dumps(distances, default=str).encode()


name = uuid.uuid4().hex
app = Application(
    job.bootstrap,
    consumer_group=name,
    auto_offset_reset="earliest",
    processing_guarantee="exactly-once",
    state_dir=name,
    loglevel="ERROR",
)
events = app.dataframe(app.topic(job.topic, value_deserializer="bytes")).apply(decode)
windows = events.tumbling_count_window(job.window).collect().final()
windows.apply(measure_drift).to_topic(app.topic(job.output, value_serializer="bytes"))
app.run()
