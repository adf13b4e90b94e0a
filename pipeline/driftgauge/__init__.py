"""Real-time drift detection for model embeddings."""
