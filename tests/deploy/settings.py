"""Whether an environment is one that a service starts with, and reads all of."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from riverlog_cli.services import SERVICES
from riverlog_runtime.process.settings import load_settings


def load_strictly(manifests, service):
    """`serve` would also accept another service's setting, which this one does not read."""
    kind = SERVICES[service].settings_class
    known = {f"RIVERLOG_{name.upper()}" for name in kind.model_fields}
    workload = manifests.workloads[service]
    environment = manifests.environment(workload)
    assert {name for name in environment if name.startswith("RIVERLOG_")} <= known
    with TemporaryDirectory() as root:
        for at, files in manifests.mounts(workload).items():
            Path(root + at).mkdir(parents=True)
            for name, text in files.items():
                Path(root + at, name).write_text(text)
        environment = {k: root + v if v.startswith("/") else v for k, v in environment.items()}
        with mock.patch.dict(os.environ, environment, clear=True):
            return load_settings(kind)
