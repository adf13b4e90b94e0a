"""The worker: events in, drift records out, exactly once. Start reading at app.py."""
