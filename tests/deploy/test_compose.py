import re
from pathlib import Path

import yaml

from driftgauge import defaults
from tests.deploy.programs import CHART, RULES, call, compose
from tools.broker import ROOT


def mounted(service):
    """The file of the repository behind each path in the container."""
    volumes = compose()[service].get("volumes", [])
    return {volume["target"]: Path(volume["source"]) for volume in volumes if volume["type"] == "bind"}


def test_one_command_brings_up_everything():
    assert set(compose()) == {"kafka", "registry", "traffic", "worker", "monitor", "prometheus", "grafana"}
    assert not any("profiles" in service for service in compose().values())


def test_ports_are_published_on_loopback_only():
    ports = [port for service in compose().values() for port in service.get("ports", [])]
    assert {port.get("host_ip") for port in ports} == {"127.0.0.1"}


def test_images_are_pinned():
    images = [service["image"] for service in compose().values() if "build" not in service]
    images += re.findall(r"^FROM (\S+:\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    assert len(images) == 5
    assert all(re.search(r":v?\d+\.\d+\.\d+", image) for image in images)


def test_the_image_runs_as_the_charts_user():
    context = yaml.safe_load((CHART / "values.yaml").read_text())["podSecurityContext"]
    assert context["runAsUser"] != 0
    assert f"\nUSER {context['runAsUser']}:{context['runAsGroup']}\n" in (ROOT / "Dockerfile").read_text()


def test_mounted_files_exist():
    # Docker would mount an empty folder in place of a missing one.
    assert all(file.is_file() for service in compose() for file in mounted(service).values())


def test_prometheus_scrapes_the_worker_and_loads_the_charts_rules():
    files = mounted("prometheus")
    call("promtool", "check", "config", "--syntax-only", files["/etc/prometheus/prometheus.yml"])
    config = yaml.safe_load(files["/etc/prometheus/prometheus.yml"].read_text())
    assert [files[path] for path in config["rule_files"]] == [RULES]
    (target,) = config["scrape_configs"][0]["dns_sd_configs"]
    assert (target["names"], target["port"]) == (["worker"], defaults.METRICS_PORT)


def test_grafana_is_given_the_charts_dashboard_and_the_data_source_of_its_alerts():
    files = mounted("grafana")

    def provisioned(kind):
        (file,) = (files[path] for path in files if path.startswith(f"/etc/grafana/provisioning/{kind}/"))
        return yaml.safe_load(file.read_text())

    folder = provisioned("dashboards")["providers"][0]["options"]["path"]
    assert files[f"{folder}/driftgauge.json"] == CHART / "files" / "grafana-dashboard.json"
    used = {r["data"][0]["datasourceUid"] for g in provisioned("alerting")["groups"] for r in g["rules"]}
    assert used == {provisioned("datasources")["datasources"][0]["uid"]}
