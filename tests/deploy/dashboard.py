"""The dashboard's queries, as Grafana would send them."""

import json

from tests.deploy.programs import CHART

DASHBOARD = json.loads((CHART / "files" / "grafana-dashboard.json").read_text())


def queries(model, job="driftgauge", interval="1m"):
    """Each query by its panel's title and its legend."""
    variables = {"$__rate_interval": interval, "$__range": "1h", "${job:raw}": job, "${model:raw}": model}
    found = {}
    for panel in DASHBOARD["panels"]:
        for target in panel.get("targets", []):
            query = target["expr"]
            for name, value in variables.items():
                query = query.replace(name, value)
            found[panel["title"], target["legendFormat"]] = query
    return found
