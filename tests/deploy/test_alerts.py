import re

import pytest
import yaml

from deploy.grafana import generate
from driftgauge.monitoring.metrics import METRICS, STATES
from tests.deploy.dashboard import queries
from tests.deploy.programs import call, rules
from tools.broker import ROOT

CASES = ROOT / "tests" / "deploy" / "rule-cases.yaml"


def test_rules_fire_when_they_should_and_only_then():
    call("promtool", "test", "rules", CASES)


def test_every_alert_has_a_case_that_fires_and_one_that_does_not():
    checks = [
        check for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["alert_rule_test"]
    ]
    covered = {(check["alertname"], "exp_alerts" in check) for check in checks}
    assert covered == {(rule["alert"], fires) for rule in rules() for fires in (True, False)}


def test_only_sustained_drift_pages():
    critical = [rule["alert"] for rule in rules() if rule["labels"]["severity"] == "critical"]
    assert critical == ["DriftgaugeSustainedDrift"]


def test_every_alert_links_to_its_runbook_entry():
    entries = re.findall(r"^### (Driftgauge\w+)$", (ROOT / "docs" / "alerting.md").read_text(), re.MULTILINE)
    assert entries == [rule["alert"] for rule in rules()]
    for rule in rules():
        assert rule["annotations"]["runbook_url"] == f"docs/alerting.md#{rule['alert'].lower()}"


def test_queries_use_only_metrics_and_states_that_the_worker_exports():
    text = "\n".join([*queries("m").values(), *(rule["expr"] for rule in rules())])
    assert set(re.findall(r"driftgauge_\w+", text)) <= {metric.name for metric in METRICS}
    assert set(re.findall(r'state="(\w+)"', text)) == set(STATES)


def test_grafanas_files_are_current():
    for path, text in generate().items():
        assert path.read_text() == text, "run `make grafana`"


@pytest.mark.parametrize(
    ("panel", "legend", "labels", "value"),
    [
        ("FDD", "FDD", "{}", 4),
        ("FDD", "threshold", "{}", 2),
        ("Verdict", "", "{}", 1),
        ("State", "", '{model="m"}', 3),
        ("Verdicts", "{{model}}", '{model="m"}', 2),
    ],
)
def test_the_dashboard_combines_two_workers(tmp_path, panel, legend, labels, value):
    # Worker a has the higher FDD but the lower ratio, and is stale. On b an alert came and went unscraped.
    series = {
        "fdd{": ("9 9", "4 4"),
        "fdd_threshold{": ("10 10", "2 2"),
        "fdd_ratio{": ("0.9 0.9", "2 2"),
        "drift{": ("0 0", "1 1"),
        "alert{": ("0 0", "0 0"),
        "alert_windows_total{": ("0 0", "0 2"),
        'model_state{state="stale",': ("1 1", "0 0"),
        'model_state{state="healthy",': ("0 0", "1 1"),
    }
    inputs = [
        {"series": f'driftgauge_{start}job="driftgauge",model="m",instance="{worker}"}}', "values": values}
        for start, both in series.items()
        for worker, values in zip("ab", both, strict=True)
    ]
    expected = [{"labels": labels, "value": value}]
    check = {"expr": queries("m")[panel, legend], "eval_time": "15s", "exp_samples": expected}
    case = {"interval": "15s", "input_series": inputs, "promql_expr_test": [check]}
    (tmp_path / "case.yaml").write_text(yaml.safe_dump({"evaluation_interval": "15s", "tests": [case]}))
    call("promtool", "test", "rules", tmp_path / "case.yaml")
