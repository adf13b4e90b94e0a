"""What people look at: Prometheus metrics, the monitor page and the HTML report."""
