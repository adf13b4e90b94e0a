"""Drift patterns, metrics and the protocols of the two studies."""
