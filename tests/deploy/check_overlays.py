"""Every overlay, applied to a real API server. `make check-k8s` runs this, and `make test` not."""

import copy
import json

import pytest
import yaml
from psycopg.conninfo import conninfo_to_dict

from riverlog_cli.services import SERVICES
from tests.deploy.api_server import api_server, succeed
from tests.deploy.manifests import ROOT, TOOLS, prepare_overlay, render
from tests.harness.manual import blocks, shell

STRICTLY = ("--validate=strict", "--warnings-as-errors")
KINDS = "deploy,sts,job,svc,cm,secret,hpa,pdb,netpol,ing,podmonitor,serverstransport"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def kubectl(home):
    with api_server(home) as kubectl:
        yield kubectl


@pytest.fixture
def applied(kubectl, manifests):
    yield succeed(kubectl("apply", *STRICTLY, "-k", manifests.folder))
    # No controller runs, so a deleted namespace would never go.
    succeed(kubectl("-n", "riverlog", "delete", KINDS, "--all", "--wait=false"))


def test_the_overlay_applies_and_its_pods_are_admitted(kubectl, manifests, applied):
    assert len(applied.splitlines()) == len(manifests.objects)

    # What the controllers would make.
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
    succeed(kubectl("-n", "riverlog", "apply", "-f", "-", input=json.dumps(account)))
    pods = {
        "apiVersion": "v1",
        "kind": "List",
        "items": list(map(pod_of, manifests.workloads.values())),
    }
    admitted = succeed(try_out(kubectl, pods))
    assert len(admitted.splitlines()) == len(manifests.workloads)

    # The same server refuses what it should.
    as_root = pod_of(manifests.workloads["table"])
    as_root["spec"]["securityContext"]["runAsUser"] = 0
    assert 'is forbidden: violates PodSecurity "restricted' in try_out(kubectl, as_root).stderr
    misspelt = copy.deepcopy(manifests.all("Deployment")["table"])
    misspelt["spec"]["replica"] = 3
    assert 'unknown field "spec.replica"' in try_out(kubectl, misspelt).stderr


def test_the_manuals_commands_for_a_running_production_cluster(kubectl, home, tmp_path):
    overlay = prepare_overlay("production", tmp_path)

    def follow(page, heading, number=0):
        variables = {"KUBECONFIG": str(home / "kubeconfig"), "HOME": str(home)}
        shell(blocks(page, heading)[number], overlay, variables, [TOOLS])

    def present(kinds):
        listed = succeed(kubectl("-n", "riverlog", "get", kinds, "-o", "json"))
        return {each["metadata"]["name"]: each for each in json.loads(listed)["items"]}

    def identities():
        return {name: each["metadata"]["uid"] for name, each in present("deploy,sts").items()}

    def templates():
        return {name: each["spec"]["template"] for name, each in present("deploy,sts").items()}

    def all_differ(old, new):
        return set(old) == set(new) == {*SERVICES, "nats"} and all(old[n] != new[n] for n in old)

    succeed(kubectl("apply", "-k", overlay))
    try:
        first, before = identities(), templates()
        follow("kubernetes.md", "Renewing certificates")
        assert identities() == first and all_differ(before, templates())
        follow("kubernetes.md", "Turning TLS on, or changing the authority")
        assert all_differ(first, identities())

        follow("backup.md", "Stop and start the services")
        assert set(present("deploy,sts,job")) == {"nats"}
        follow("backup.md", "Move to another server")
        follow("backup.md", "Stop and start the services", 1)
        moved = render(overlay)
        assert set(present("deploy,sts,job")) == set(moved.workloads)
        dsns = [moved.environment(w).get("RIVERLOG_POSTGRES_DSN") for w in moved.workloads.values()]
        assert [conninfo_to_dict(dsn)["host"] for dsn in dsns if dsn] == [
            "recovered.example.com"
        ] * 6

        follow("kubernetes.md", "Monitoring")
        alerts = yaml.safe_load((ROOT / "deploy" / "monitoring" / "alerts.yaml").read_text())
        assert present("prometheusrule")["riverlog"]["spec"] == alerts
    finally:
        succeed(kubectl("-n", "riverlog", "delete", KINDS, "--all", "--wait=false"))


def try_out(kubectl, thing):
    arguments = ("-n", "riverlog", "create", "--dry-run=server", *STRICTLY, "-f", "-")
    return kubectl(*arguments, input=json.dumps(thing))


def pod_of(workload):
    spec = copy.deepcopy(workload.pod)
    for claim in workload.spec.get("volumeClaimTemplates", []):
        name = claim["metadata"]["name"]
        spec["volumes"].append({"name": name, "persistentVolumeClaim": {"claimName": name}})
    metadata = {"name": workload.name, "labels": workload.labels}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
