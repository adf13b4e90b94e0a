"""The detectors that driftgauge's verdict is compared with, behind one protocol."""
