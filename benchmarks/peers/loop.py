"""A confluent-kafka loop with fastavro. Its windows live in memory, and a crash loses them."""

import json
import uuid
from collections import defaultdict

import common
import numpy as np
from common import job
from confluent_kafka import Consumer, Producer

score, decode, tally = getattr(common, f"{job.scorer}_scorer")(), common.decoder(), common.Tally()
consumer = Consumer(
    {
        "bootstrap.servers": job.bootstrap,
        "group.id": uuid.uuid4().hex,
        "auto.offset.reset": "earliest",
    }
)
consumer.subscribe([job.topic])
producer = Producer({"bootstrap.servers": job.bootstrap})
windows = defaultdict(list)
while True:
    for message in consumer.consume(500, 0.1):
        event = decode(message.value())
        event["embedding"] = np.array(event["embedding"], np.float32)
        window = windows[event["model"]]
        window.append(event)
        if len(window) == job.window:
            producer.produce(job.output, json.dumps(score(*common.columns(window)), default=str))
            producer.poll(0)
            window.clear()
        tally.scored(1)
