"""The Prometheus rules as Grafana-managed ones, in the format of Grafana's file provisioning."""

from typing import Any

from grafana_foundation_sdk.builders import alerting, expr, prometheus
from grafana_foundation_sdk.models.alerting import RelativeTimeRange

# Compose gives its data source this id, and the chart replaces it.
DATASOURCE = "prometheus-uid"


def alert_file(groups: list[dict[str, Any]]) -> dict[str, object]:
    return {
        "apiVersion": 1,
        "groups": [
            {
                "orgId": 1,
                "name": group["name"],
                "folder": "driftgauge",
                "interval": "30s",
                "rules": [_rule(rule, group["name"]) for rule in group["rules"]],
            }
            for group in groups
        ],
    }


def _rule(rule: dict[str, Any], group: str) -> dict[str, object]:
    query = (
        alerting.Query("A")
        .datasource_uid(DATASOURCE)
        .relative_time_range(RelativeTimeRange(from_val=600, to=0))
        .model(prometheus.Dataquery().ref_id("A").expr(rule["expr"]).instant())
    )
    # As in Prometheus, every series that the query returns is an alert, even one whose value is 0.
    condition = (
        alerting.Query("B")
        .datasource_uid("__expr__")
        .model(expr.TypeMath().ref_id("B").expression("is_number($A) || is_inf($A)"))
    )
    built = (
        alerting.Rule(rule["alert"])
        .uid(rule["alert"].lower())
        .rule_group(group)
        .queries([query, condition])
        .condition("B")
        .for_val(rule.get("for", "0s"))
        .no_data_state("OK")
        .exec_err_state("Error")
        .labels(rule["labels"])
        .annotations(rule["annotations"])
        .build()
    )
    # The SDK models the HTTP API. In a file, these three belong to the group.
    placement = ("folderUID", "orgID", "ruleGroup")
    return {key: value for key, value in built.to_json().items() if key not in placement}
