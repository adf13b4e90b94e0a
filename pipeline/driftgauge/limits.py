"""Limits of size, set above real use. Past them comes a refusal; docs/operations.md lists them."""

MAX_EVENT_BYTES = 1_000_000
MAX_DIMENSION = 16_384
MAX_NAME_LENGTH = 200
"""Characters in a model's name or a label."""
MAX_ID_LENGTH = 2_048
MAX_NORM = 1e15
"""Length of an embedding. Its square, and sums of such squares, must stay finite in float32."""
MAX_LABELS = 10_000
"""Labels in one baseline."""
MAX_LISTED_LABELS = 100
"""Labels up to which a record also lists those that are absent from its window."""
MAX_UNKNOWN_LABELS = 100
"""Labels outside the baseline that one record names. Events with further ones still count in the window."""
MAX_MODELS = 2_000
"""Models that one worker scores."""
MAX_OPEN_WINDOWS = 1_000
"""Time windows that one model has open in one partition."""
MAX_LABEL_SERIES = 50
"""Labels per model with Prometheus series of their own."""
MAX_CLOCK_LEAD_MS = 3_600_000
"""How far an event's time may lie in the future. Kafka 4 allows its own record times as much."""
MAX_CLOCK_LEAP_MS = 60_000
"""How far events may leap ahead of both the present and their partition's event time."""
