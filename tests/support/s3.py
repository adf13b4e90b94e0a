"""SeaweedFS, a real S3-compatible server, on loopback."""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import pytest
import s3fs

from tests.deploy.programs import program
from tests.support.commands import eventually
from tools.broker import free_port

BUCKET = "baselines"
KEY, SECRET = "test-key", "s3-secret-for-tests"


class S3Server:
    """While it runs, the environment points every S3 client at it, in this process and in its children."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def __enter__(self):
        credentials = [{"accessKey": KEY, "secretKey": SECRET}]
        identity = {
            "name": "tests",
            "credentials": credentials,
            "actions": ["Admin", "Read", "List", "Write"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        services = ("master", "volume", "filer", "s3")
        ports = {f"{name}.port{kind}": free_port() for name in services for kind in ("", ".grpc")}
        options = {
            **ports,
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "filer.localSocket": "filer.sock",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": ".",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 32,
        }
        command = [program("weed"), "server", "-s3", *(f"-{key}={value}" for key, value in options.items())]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        self._patch = pytest.MonkeyPatch()
        for name, value in self.environment.items():
            self._patch.setenv(name, value)
        try:
            eventually(self._serves, 90)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._patch.undo()
        s3fs.S3FileSystem.clear_instance_cache()

    @contextmanager
    def hung(self):
        """The server takes connections and answers nothing."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def _serves(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-3000:]
        with suppress(Exception):
            socket.create_connection(("127.0.0.1", self.port)).close()  # The S3 client's retries are slow.
            files = s3fs.S3FileSystem()
            files.makedirs(BUCKET, exist_ok=True)
            # A new server takes its first write at once, and holds the second until it is about 15 s old.
            return [files.pipe_file(f"{BUCKET}/ready-{number}", b"yes") for number in range(2)]
        return False
