"""Arrays in, numbers out: baselines, distances, calibration and the verdict. No I/O."""
