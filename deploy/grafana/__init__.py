"""Builds the chart's Grafana dashboard and alert rules with Grafana's Foundation SDK."""

from pathlib import Path

import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.grafana.alerts import alert_file
from deploy.grafana.dashboard import dashboard

FILES = Path(__file__).resolve().parents[2] / "helm" / "driftgauge" / "files"


def generate() -> dict[Path, str]:
    """The text of each generated file."""
    encoder = JSONEncoder(sort_keys=True, indent=2)
    rules = yaml.safe_load((FILES / "prometheus-rules.yaml").read_text(encoding="utf-8"))
    return {
        FILES / "grafana-dashboard.json": encoder.encode(dashboard().build()) + "\n",
        FILES / "grafana-alerts.json": encoder.encode(alert_file(rules["groups"])) + "\n",
    }
