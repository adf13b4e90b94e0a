"""Runs containers' commands as local processes, and Prometheus beside them."""

import json
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress

import yaml

from tests.deploy import image
from tests.deploy.programs import program
from tests.support.commands import eventually
from tools.broker import free_port


def get(url):
    """The body, or None unless the answer is 200."""
    with suppress(urllib.error.URLError, ConnectionError), urllib.request.urlopen(url, timeout=30) as answer:
        return answer.read().decode()
    return None


class Machine:
    """`local` maps the containers' addresses and paths to this machine's. Nothing else is changed."""

    def __init__(self, venv, folder, local):
        self.folder, self._defaults, self._processes = folder, image.environment(venv), {}
        self._local = {"0.0.0.0": "127.0.0.1", **local}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes.values():
            process.kill()
            process.wait()

    def localise(self, text):
        pattern = "|".join(map(re.escape, sorted(self._local, key=len, reverse=True)))
        return re.sub(pattern, lambda found: str(self._local[found[0]]), text)

    def start(self, name, command, variables):
        """Start with the image's variables and the given ones, and none of this process's."""
        variables = {key: self.localise(value) for key, value in (self._defaults | variables).items()}
        self._spawn(name, [self.localise(word) for word in command], variables)

    def finish(self, name):
        """Wait for the exit code."""
        return self._processes.pop(name).wait()

    def stop(self, name, seconds):
        self._processes[name].terminate()
        self._processes[name].wait(seconds)
        return self.finish(name)

    def log(self, name):
        return (self.folder / name / "log").read_text()

    def wait(self, condition, seconds=120):
        """Like `eventually`, but fail at once, with its log, when a process ends."""

        def checked():
            for name, process in self._processes.items():
                assert process.poll() is None, f"{name} ended:\n{self.log(name)}"
            return condition()

        return eventually(checked, seconds)

    def prometheus(self, job, target, rules):
        """Start a Prometheus that scrapes and evaluates every second."""
        (self.folder / "rules.yaml").write_text(rules)
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [{"job_name": job, "static_configs": [{"targets": [target]}]}],
        }
        (self.folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{free_port()}"
        options = ["--config.file=../prometheus.yaml", "--storage.tsdb.path=data"]
        self._spawn("prometheus", [program("prometheus"), *options, f"--web.listen-address={address}"], {})
        self.wait(lambda: get(f"http://{address}/-/ready"))
        return Prometheus(address)

    def _spawn(self, name, command, variables):
        (self.folder / name).mkdir(exist_ok=True)
        with (self.folder / name / "log").open("w") as log:
            self._processes[name] = subprocess.Popen(
                command, env=variables, cwd=self.folder / name, stdout=log, stderr=log
            )


class Prometheus:
    def __init__(self, address):
        self._address = address

    def query(self, expression):
        return self._ask("query", query=expression)["result"]

    def firing(self, name):
        alerts = self._ask("alerts")["alerts"]
        return [
            alert for alert in alerts if (alert["labels"]["alertname"], alert["state"]) == (name, "firing")
        ]

    def broken_rules(self):
        groups = self._ask("rules")["groups"]
        return [rule["name"] for group in groups for rule in group["rules"] if rule["health"] != "ok"]

    def _ask(self, path, **parameters):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.urlopen(url, timeout=30) as answer:
            return json.load(answer)["data"]
