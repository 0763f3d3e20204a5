"""The NetworkPolicies let through every call that the settings lead to, and no other."""

import shutil

from riverlog_cli.services import SERVICES
from tests.deploy.manifests import MANAGED_HOST, POD_IP, addresses_in, render, selects


def rules_for(manifests, workload, direction):
    """With no policy that selects it, a pod would be open to all."""
    policies = [
        spec
        for spec in (each["spec"] for each in manifests.all("NetworkPolicy").values())
        if direction.title() in spec["policyTypes"]
        and selects(spec["podSelector"], workload.labels)
    ]
    assert policies, f"nothing limits the {direction} of {workload.name}"
    return [rule for policy in policies for rule in policy.get(direction, [])]


def peers(manifests, workload, direction):
    """Pairs of a peer and a port, which is None for any."""
    found = set()
    for rule in rules_for(manifests, workload, direction):
        ports = [port["port"] for port in rule.get("ports", [])] or [None]
        for peer in rule["from" if direction == "ingress" else "to"]:
            found |= {(name, port) for name in names_of(manifests, peer) for port in ports}
    return found


def names_of(manifests, peer):
    [(kind, selector)] = peer.items()
    if kind == "podSelector":
        return [
            name for name, each in manifests.workloads.items() if selects(selector, each.labels)
        ]
    if kind == "namespaceSelector":
        return [f"namespace {selector['matchLabels']['kubernetes.io/metadata.name']}"]
    return ["outside"]


def calls_of(manifests, workload):
    return {
        (host, port)
        for host, port in addresses_in(manifests.environment(workload))
        if host not in ("0.0.0.0", POD_IP)
    }


def test_pods_can_reach_exactly_the_pods_that_they_call(manifests):
    made, allowed = set(), set()
    for name, workload in manifests.workloads.items():
        for host, port in calls_of(manifests, workload):
            if host != MANAGED_HOST:
                callee, _, reached = manifests.resolve(host, port)
                made.add((name, callee.name, reached))
        for caller, port in peers(manifests, workload, "ingress"):
            if caller in manifests.workloads:
                way_out = peers(manifests, manifests.workloads[caller], "egress")
                if way_out & {(name, port), (name, None)}:
                    allowed.add((caller, name, port))
    # These replicas call each other at the addresses that they advertise.
    owners = ("table", "tournament")
    assert allowed == made | {(n, n, manifests.workloads[n].ports["grpc"]) for n in owners}
    between_services = {(a, b) for a, b, _ in made if b in SERVICES}
    assert between_services == {(a, b) for a in SERVICES for b in SERVICES[a].calls}


def test_only_prometheus_and_the_ingress_come_in_from_outside(manifests):
    for name, workload in manifests.workloads.items():
        expected = set()
        if name in SERVICES:
            expected.add(("namespace monitoring", workload.ports["metrics"]))
        if name == "gateway" and manifests.all("Ingress"):
            expected |= {("namespace traefik", workload.ports[port]) for port in ("http", "grpc")}
        found = peers(manifests, workload, "ingress")
        assert {each for each in found if each[0] not in manifests.workloads} == expected, name


def test_only_dns_and_calls_to_a_managed_postgres_go_out(manifests):
    for name, workload in manifests.workloads.items():
        expected = {("namespace kube-system", 53)}
        expected |= {("outside", p) for h, p in calls_of(manifests, workload) if h == MANAGED_HOST}
        found = peers(manifests, workload, "egress")
        assert {each for each in found if each[0] not in manifests.workloads} == expected, name


def test_the_archives_component_lets_out_only_those_who_read_it(manifests, tmp_path):
    shutil.copytree(manifests.folder.parents[2], tmp_path / "deploy")
    overlay = tmp_path / "deploy" / "k8s" / "overlays" / manifests.overlay
    text = (overlay / "kustomization.yaml").read_text()
    listed = "components:\n  - ../../archive\n"
    text = text.replace("components:\n", listed) if "components:" in text else text + listed
    (overlay / "kustomization.yaml").write_text(text)
    added = render(overlay)
    ways_out = {name: peers(added, each, "egress") for name, each in added.workloads.items()}
    assert {name for name in ways_out if ("outside", 443) in ways_out[name]} == {"table", "audit"}
    assert added.environment(added.workloads["audit"])["RIVERLOG_ARCHIVE_AFTER_S"]
