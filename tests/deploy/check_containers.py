"""What can be said of Compose, the image and the workflow with no engine. For `make check-k8s`."""

import json
import re
import shutil
import subprocess

from riverlog_cli.services import SERVICES
from tests.deploy.manifests import ROOT, TOOLS
from tests.harness.servers import POSTGRES_IMAGE


def test_compose_gives_each_service_what_the_self_contained_overlay_does(rendered, tmp_path):
    manifests = rendered("self-contained")
    shutil.copy(ROOT / "compose.yaml", tmp_path)
    shutil.copytree(manifests.folder / "secrets", tmp_path / "deploy" / "secrets")
    command = [TOOLS / "docker-compose", "config", "--format=json"]
    done = subprocess.run(
        command, cwd=tmp_path, env={"HOME": tmp_path}, capture_output=True, text=True
    )
    assert done.returncode == 0 and not done.stderr, done.stderr
    services = json.loads(done.stdout)["services"]

    assert set(services) == set(manifests.workloads)
    for name, workload in manifests.workloads.items():
        service, expected = services[name], manifests.environment(workload)
        assert service["image"] == workload.container["image"]
        for only_in_pods in ("POD_IP", "PGDATA"):
            expected.pop(only_in_pods, None)
        if name in ("table", "tournament"):
            expected["RIVERLOG_ADVERTISE_ADDRESS"] = f"{name}:{workload.ports['grpc']}"
        assert service["environment"] == expected
        if name in (*SERVICES, "migrate"):
            assert ["riverlog", *service["command"]] == workload.container["command"]

    published = [(name, port) for name in services for port in services[name].get("ports", [])]
    ports = manifests.workloads["gateway"].ports
    assert [(name, port["host_ip"], port["target"]) for name, port in published] == [
        ("gateway", "127.0.0.1", ports["http"]),
        ("gateway", "127.0.0.1", ports["grpc"]),
    ]


def test_compose_accepts_secrets_that_know_of_no_tournament_service(rendered, tmp_path):
    shutil.copy(ROOT / "compose.yaml", tmp_path)
    secrets = tmp_path / "deploy" / "secrets"
    shutil.copytree(rendered("self-contained").folder / "secrets", secrets)
    (secrets / "tournament.env").unlink()
    command = [TOOLS / "docker-compose", "config", "--quiet"]
    subprocess.run(command, cwd=tmp_path, env={"HOME": tmp_path}, check=True)


def test_the_image_copies_only_what_exists_and_reaches_the_builder():
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    sent = {line.removeprefix("!") for line in lines if line.startswith("!")}
    copies = re.findall(
        r"^COPY (?!--from)(.+) \S+$", (ROOT / "Dockerfile").read_text(), re.MULTILINE
    )
    sources = " ".join(copies).split()
    assert all((ROOT / source).exists() for source in sources)
    assert {source.partition("/")[0] for source in sources} == sent


def test_npm_has_its_settings_before_it_installs():
    before, _ = (ROOT / "Dockerfile").read_text().split("RUN npm ci")
    assert "COPY .npmrc " in before


def test_the_workflows_pg_dump_is_as_new_as_the_server_of_its_tests():
    workflow = (ROOT / ".github" / "workflows" / "ci.yaml").read_text()
    [folder] = re.findall(r'echo "\$PWD/(.*)" >> "\$GITHUB_PATH"', workflow)
    version = subprocess.check_output([ROOT / folder / "pg_dump", "--version"], text=True)
    assert re.search(r"\d+", version)[0] == re.search(r"\d+", POSTGRES_IMAGE)[0]


def test_the_workflows_pass_actionlint():
    workflows = list((ROOT / ".github" / "workflows").iterdir())
    done = subprocess.run([TOOLS / "actionlint", *workflows], capture_output=True, text=True)
    assert workflows and done.returncode == 0, done.stdout + done.stderr
