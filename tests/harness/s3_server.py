"""A real S3 server on loopback: SeaweedFS, which `make k8s-tools` installs."""

import json
import secrets
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from obstore.exceptions import BaseError
from obstore.store import S3Store

from riverlog_cli.local.ports import HOST, free_port
from tests.harness.waiting import wait_until

WEED = Path(__file__).parents[2] / ".tools/seaweedfs/bin/weed"
BUCKET = "riverlog"


class S3Server(NamedTuple):
    address: str
    key_id: str
    secret: str

    def settings(self, prefix: str, address: str = "") -> dict[str, str]:
        """With `address`, by way of a proxy there."""
        return {
            "archive_url": f"s3://{BUCKET}/{prefix}?endpoint=http://{address or self.address}",
            "archive_access_key_id": self.key_id,
            "archive_secret_access_key": self.secret,
        }

    def client(self, prefix: str) -> S3Store:
        return S3Store(
            BUCKET,
            prefix=prefix,
            aws_endpoint_url_s3=f"http://{self.address}",
            access_key_id=self.key_id,
            secret_access_key=self.secret,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )


@contextmanager
def s3_server() -> Iterator[S3Server]:
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.{port}": free_port() for part in parts for port in ("port", "port.grpc")}
    server = S3Server(f"{HOST}:{ports['s3.port']}", secrets.token_hex(10), secrets.token_hex(20))
    keys = [{"accessKey": server.key_id, "secretKey": server.secret}]
    identity = {"name": "tests", "credentials": keys, "actions": ["Admin"]}
    with tempfile.TemporaryDirectory(prefix="riverlog-test-") as folder:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = ports | {
            "dir": folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 16,
            "volume.minFreeSpace": "10MiB",
            "filer.localSocket": f"{folder}/filer.sock",
            "s3": "true",
            "s3.config": f"{folder}/s3.json",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [WEED, f"-logdir={folder}", "server", *(f"-{k}={v}" for k, v in options.items())]
        with subprocess.Popen(
            command, cwd=folder, env={"HOME": folder}, stderr=subprocess.DEVNULL
        ) as process:
            try:
                wait_until(lambda: _takes_objects(server, ports["filer.port"]))
                yield server
            finally:
                process.kill()
                for part in parts:  # No option moves these.
                    socket = f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock"
                    Path(socket).unlink(missing_ok=True)


def _takes_objects(server: S3Server, filer_port: int) -> bool:
    """To SeaweedFS a bucket is a folder of its filer."""
    request = urllib.request.Request(f"http://{HOST}:{filer_port}/buckets/{BUCKET}/", method="POST")
    with suppress(OSError):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=5
        ).close()
    try:
        # A new master takes one write, and then holds the rest back for some 13 seconds.
        for name in ("first", "second"):
            server.client("ready").put(name, b"ready")
    except (BaseError, OSError):
        return False
    return True
