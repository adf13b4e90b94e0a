import json
import re
from importlib.metadata import version

import kubernetes_validate
import pytest
import yaml

from driftgauge import defaults
from tests.deploy.programs import (
    CHART,
    EVERYTHING,
    MINIMAL,
    call,
    containers,
    find,
    pod,
    render,
    rules,
    template,
)
from tools.broker import ROOT

CUSTOM_KINDS = {"ServiceMonitor", "PrometheusRule", "ScaledObject"}


@pytest.fixture(scope="module")
def everything():
    return render(EVERYTHING)


def workloads(manifests):
    return [m for m in manifests if m["kind"] in ("Deployment", "Job", "CronJob")]


def variables(container):
    return {variable["name"]: variable["value"] for variable in container["env"]}


def with_models(*models, **values):
    return MINIMAL | values | {"calibration": {"models": list(models)}}


@pytest.mark.parametrize("values", [MINIMAL, EVERYTHING], ids=["minimal", "everything"])
def test_lint_passes(values):
    call("helm", "lint", "--strict", CHART, "--values=-", stdin=json.dumps(values))


@pytest.mark.parametrize("kubernetes", ["1.27", "1.35"])
def test_manifests_fit_the_kubernetes_schemas(everything, kubernetes):
    for manifest in everything + render(MINIMAL):
        if manifest["kind"] not in CUSTOM_KINDS:
            kubernetes_validate.validate(manifest, kubernetes, strict=True)


def test_the_schemas_refuse_a_misspelt_field():
    manifests = render(MINIMAL | {"securityContext": {"readOnlyRootFileSystem": True}})
    with pytest.raises(kubernetes_validate.ValidationError, match="readOnlyRootFileSystem"):
        kubernetes_validate.validate(find(manifests, "Deployment", "worker"), "1.35", strict=True)


def test_a_minimal_release_needs_no_operator():
    assert not CUSTOM_KINDS & {manifest["kind"] for manifest in render(MINIMAL)}


def test_defaults_are_those_of_the_command_line():
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    kafka = [values["kafka"][key] for key in ("topic", "driftTopic", "deadLetterTopic", "group")]
    assert kafka == [defaults.EVENTS_TOPIC, defaults.DRIFT_TOPIC, defaults.DEAD_LETTER_TOPIC, defaults.GROUP]
    assert values["calibration"]["defaults"]["window"] == defaults.WINDOW
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version("driftgauge")


def test_every_pod_is_restricted_and_has_resources(everything):
    assert len(workloads(everything)) == 5
    for workload in workloads(everything):
        spec = pod(workload)["spec"]
        assert spec["securityContext"]["runAsNonRoot"]
        assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert spec["enableServiceLinks"] is spec["automountServiceAccountToken"] is False
        for container in containers(workload):
            assert container["securityContext"] == {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            }
            assert container["resources"]["limits"]["memory"]
            secrets = [source["secretRef"]["name"] for source in container["envFrom"]]
            assert secrets == ["registry-auth", "store-keys"]


def test_selectors_pick_their_own_pods_only(everything):
    def picked(selector):
        labels = {w["metadata"]["name"]: pod(w)["metadata"]["labels"] for w in workloads(everything)}
        return [name for name in labels if selector.items() <= labels[name].items()]

    for component in ("worker", "monitor"):
        own = [f"drift-driftgauge-{component}"]
        assert picked(find(everything, "Service", component)["spec"]["selector"]) == own
        assert picked(find(everything, "Deployment", component)["spec"]["selector"]["matchLabels"]) == own
    budget = find(everything, "PodDisruptionBudget")["spec"]
    assert picked(budget["selector"]["matchLabels"]) == ["drift-driftgauge-worker"]


def test_the_service_monitor_finds_the_workers_port(everything):
    monitor, service = find(everything, "ServiceMonitor")["spec"], find(everything, "Service", "worker")
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    assert monitor["endpoints"][0]["relabelings"][0]["replacement"] == "ml/drift-driftgauge"


def test_the_autoscaler_owns_the_number_of_workers(everything):
    worker = find(everything, "Deployment", "worker")
    assert "replicas" not in worker["spec"]
    assert find(everything, "ScaledObject")["spec"]["scaleTargetRef"]["name"] == worker["metadata"]["name"]
    assert find(render(MINIMAL), "Deployment", "worker")["spec"]["replicas"] == 2


def test_alerts_are_fitted_to_the_release(everything, tmp_path):
    spec = find(everything, "PrometheusRule")["spec"]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(spec))
    call("promtool", "check", "rules", tmp_path / "rules.yaml")
    (text,) = find(everything, "ConfigMap", "grafana-alerts")["data"].values()
    in_prometheus, in_grafana = rules(spec["groups"]), rules(yaml.safe_load(text)["groups"])

    kept = [rule["alert"] for rule in rules() if rule["alert"] != "DriftgaugeDriftingWindows"]
    assert [rule["alert"] for rule in in_prometheus] == [rule["title"] for rule in in_grafana] == kept
    for rule, twin in zip(in_prometheus, in_grafana, strict=True):
        assert set(re.findall(r'job="(.*?)"', rule["expr"])) == {"ml/drift-driftgauge"}
        assert rule["labels"].items() >= {"namespace": "ml", "release": "drift", "team": "ml"}.items()
        assert rule["annotations"]["runbook_url"] == f"https://example.com/runbook#{rule['alert'].lower()}"
        assert (twin["labels"], twin["annotations"]) == (rule["labels"], rule["annotations"])
        assert (twin["data"][0]["model"]["expr"], twin["data"][0]["datasourceUid"]) == (
            rule["expr"],
            "metrics",
        )
        assert len(twin["uid"]) <= 40  # Grafana's limit.
    assert in_prometheus[0]["annotations"]["monitor_url"].startswith("https://drift.example.com/#model=")


def test_the_dashboard_arrives_unchanged(everything):
    text = find(everything, "ConfigMap", "dashboard")["data"]["driftgauge.json"]
    assert json.loads(text) == json.loads((CHART / "files" / "grafana-dashboard.json").read_text())


def test_a_model_overrides_the_defaults_for_itself_only():
    values = with_models({"name": "a", "window": 2_000_000, "activate": False}, {"name": "b"})
    values["calibration"]["models"].append({"name": "c", "schedule": ""})
    values["calibration"]["defaults"] = {"schedule": "@weekly"}
    first, second = (containers(m)[0]["args"][2:] for m in render(values) if m["kind"] == "CronJob")
    assert first == ["--model=a", "--window=2000000", "--since=7d", "--revision=active", "--no-activate"]
    assert second == ["--model=b", "--window=1000", "--since=7d", "--revision=active", "--activate"]


def test_only_the_one_off_job_can_accept_a_drift():
    model = {"name": "news", "fit": True, "acceptDrift": True, "schedule": "@weekly"}
    manifests = render(with_models(model, env={"DRIFTGAUGE_ACCEPT_DRIFT": True}))
    (scheduled,) = containers(find(manifests, "CronJob"))
    assert "--accept-drift" in containers(find(manifests, "Job"))[1]["args"]
    assert "--accept-drift" not in scheduled["args"]
    assert variables(scheduled)["DRIFTGAUGE_ACCEPT_DRIFT"] == "false"


def test_a_job_is_renamed_when_it_changes_and_only_then():
    def name(**values):
        return find(render(with_models({"name": "news", "fit": True}, **values)), "Job")["metadata"]["name"]

    assert name() == name(worker={"replicas": 5}) != name(image={"tag": "2"})


def test_any_model_name_stays_text_and_gives_valid_distinct_object_names():
    names = ['<script>"a": {{ .x }}\n- b', "$(HOME)", "模型", "型模", "--seed", "A" * 200, "A" * 199, "123"]
    values = with_models(*({"name": name, "fit": True, "schedule": "@daily"} for name in names))
    manifests = render(values, release="a.long-" * 7 + "name")

    scheduled = [containers(m)[0]["args"][2] for m in manifests if m["kind"] == "CronJob"]
    assert [argument.replace("$$", "$") for argument in scheduled] == [f"--model={name}" for name in names]
    assert "--model=$$(HOME)" in scheduled
    objects = [(m["kind"], m["metadata"]["name"]) for m in manifests]
    assert len(set(objects)) == len(objects)
    for kind, name in objects:
        assert re.fullmatch(r"[a-z]([a-z0-9-]*[a-z0-9])?", name)
        assert len(name) <= (52 if kind == "CronJob" else 63)


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"store": MINIMAL["store"]}, "Set kafka.bootstrap"),
        ({"kafka": MINIMAL["kafka"]}, "Set one of store.url"),
        (MINIMAL | {"store": {"url": "s3://a/b", "existingClaim": "c"}}, "Set one of store.url"),
        (MINIMAL | {"store": {"url": "/lost/with/the/pod"}}, "store.url"),
        (MINIMAL | {"worker": {"replica": 3}}, "replica"),
        (MINIMAL | {"worker": {"autoscaling": {"enabled": True}}}, "Set worker.autoscaling.prometheusUrl"),
        (with_models({"schedule": "@daily"}), "name"),
        (with_models({"name": "a", "calibrateArgs": ["--accept-drift"]}), "calibrateArgs"),
    ],
)
def test_bad_values_are_refused_by_name(values, complaint):
    assert re.search(complaint, template(values, fails=True))


def test_the_values_in_the_docs_render():
    example = re.search(r"# values.yaml\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text(), re.DOTALL)
    kinds = {manifest["kind"] for manifest in render(yaml.safe_load(example[1]))}
    assert kinds >= {"Job", "CronJob", "ServiceMonitor", "PrometheusRule", "ConfigMap"}
