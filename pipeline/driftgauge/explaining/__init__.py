"""The events behind a window: find its record, read its events again, and compare them with the history."""
