"""Defaults that the command line and the Python API share. This file imports nothing, so --help is quick."""

BOOTSTRAP = "127.0.0.1:9092"
STORE = "driftgauge-store"
GROUP = "driftgauge"
READER_GROUP = "driftgauge-reader"
EVENTS_TOPIC = "embeddings"
DRIFT_TOPIC = "driftgauge-drift"
DEAD_LETTER_TOPIC = "driftgauge-dead-letters"

COMMIT_INTERVAL = "1s"
STALE_AFTER = "15m"

HOST = "127.0.0.1"
METRICS_PORT = 9464
MONITOR_PORT = 8050

COMPONENTS = 150
LABEL_COMPONENTS = 75
WINDOW = 1000
GRACE = "10s"
ALPHA = 0.01
ALERT_BUDGET = "30d"
ALERT_BUDGET_WINDOWS = 1000
MIN_EFFECT = 0.05
RESAMPLES = 10_000
SEED = 0
