"""What driftgauge reads and writes: Avro messages, embedding files and the baseline store."""
