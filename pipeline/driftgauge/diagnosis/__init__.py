"""The checks behind `driftgauge doctor`. They write nothing and join no group."""
