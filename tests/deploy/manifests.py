"""An overlay as kustomize renders it, and each pod's environment as a kubelet would work it out."""

import base64
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.harness.certificates import write_certificate
from tests.harness.stack import riverlog

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools" / "k8s" / "bin"
OVERLAYS = sorted(path.name for path in (ROOT / "deploy" / "k8s" / "overlays").iterdir())
KUBECTL = shutil.which("kubectl", path=os.pathsep.join([str(TOOLS), *os.get_exec_path()]))

MANAGED_HOST = "db.example.com"
MANAGED_DSN = f"postgresql://owner:p%40ss%24word@{MANAGED_HOST}:5432/riverlog"
POD_IP = "192.0.2.1"


def prepare_overlay(name, folder):
    """A copy of the overlay, with the secrets that the manual has an operator make."""
    shutil.copytree(ROOT / "deploy" / "k8s", folder / "k8s", ignore=lambda *_: ["secrets"])
    shutil.copytree(ROOT / "deploy" / "monitoring", folder / "monitoring")
    overlay = folder / "k8s" / "overlays" / name
    settings = {"postgres_dsn": MANAGED_DSN} if name == "production" else {}
    made = riverlog("secrets", overlay / "secrets", **settings)
    assert made.returncode == 0, made.stderr
    if name == "production":
        write_certificate(overlay / "secrets" / "postgres-ca.pem", overlay / "postgres-key.pem")
    return overlay


def render(overlay):
    command = [KUBECTL, "--kubeconfig", os.devnull, "kustomize", overlay]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return Manifests(overlay, list(yaml.safe_load_all(done.stdout)))


def selects(selector, labels):
    expressions = selector.get("matchExpressions", [])
    assert all(each["operator"] == "In" for each in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(each["key"]) in each["values"] for each in expressions
    )


@dataclass
class Workload:
    kind: str
    name: str
    spec: dict

    def __post_init__(self):
        self.labels = self.spec["template"]["metadata"]["labels"]
        self.pod = self.spec["template"]["spec"]
        [self.container] = self.pod["containers"]
        self.ports = {p["name"]: p["containerPort"] for p in self.container.get("ports", [])}


class Manifests:
    """Whatever is looked up here and does not exist raises a LookupError that names it."""

    def __init__(self, folder, objects):
        self.folder = folder
        self.overlay = folder.name
        self.objects = objects
        self.workloads = {
            each["metadata"]["name"]: Workload(each["kind"], each["metadata"]["name"], each["spec"])
            for each in objects
            if each["kind"] in ("Deployment", "StatefulSet", "Job")
        }

    def all(self, kind):
        return {each["metadata"]["name"]: each for each in self.objects if each["kind"] == kind}

    def data(self, kind, name):
        data = self.all(kind)[name]["data"]
        return (
            {k: base64.b64decode(v).decode() for k, v in data.items()} if kind == "Secret" else data
        )

    def environment(self, workload, pod_name=None):
        found = {}
        for source in workload.container.get("envFrom", []):
            [(reference, target)] = source.items()
            kind = {"secretRef": "Secret", "configMapRef": "ConfigMap"}[reference]
            found |= self.data(kind, target["name"])
        fields = {"status.podIP": POD_IP, "metadata.name": pod_name or f"{workload.name}-0"}
        for variable in workload.container.get("env", []):
            assert variable["name"] not in found, f"{variable['name']} is set twice"
            found[variable["name"]] = (
                fields[variable["valueFrom"]["fieldRef"]["fieldPath"]]
                if "valueFrom" in variable
                else re.sub(r"\$\((\w+)\)", lambda name: found[name[1]], variable["value"])
            )
        return found

    def mounts(self, workload):
        """The files that each mounted folder starts with."""
        claims = workload.spec.get("volumeClaimTemplates", [])
        volumes = {claim["metadata"]["name"]: {} for claim in claims}
        for volume in workload.pod.get("volumes", []):
            if "secret" in volume:
                files = self.data("Secret", volume["secret"]["secretName"])
            elif "configMap" in volume:
                files = self.data("ConfigMap", volume["configMap"]["name"])
            else:
                files = volume["emptyDir"]
            volumes[volume["name"]] = files
        mounts = workload.container.get("volumeMounts", [])
        return {mount["mountPath"]: volumes[mount["name"]] for mount in mounts}

    def behind(self, service):
        selector = {"matchLabels": self.all("Service")[service]["spec"]["selector"]}
        [workload] = (each for each in self.workloads.values() if selects(selector, each.labels))
        return workload

    def ingress_schemes(self):
        """What Traefik speaks to each workload and port."""
        [ingress] = (each["spec"] for each in self.all("Ingress").values())
        schemes = {}
        for rule in ingress["rules"]:
            [backend] = (path["backend"]["service"] for path in rule["http"]["paths"])
            service = self.all("Service")[backend["name"]]
            ports = {each["name"]: each["port"] for each in service["spec"]["ports"]}
            workload, _, port = self.resolve(backend["name"], ports[backend["port"]["name"]])
            annotations = service["metadata"].get("annotations", {})
            scheme = annotations.get("traefik.ingress.kubernetes.io/service.serversscheme", "http")
            schemes[workload.name, port] = scheme
        return schemes

    def resolve(self, host, port):
        """The workload, the number of its pod, and the container's port that an address reaches."""
        pod, _, service = host.rpartition(".")
        workload, spec = self.behind(service), self.all("Service")[service]["spec"]
        if spec.get("clusterIP") != "None":
            targets = {each["port"]: each["targetPort"] for each in spec["ports"]}
            return workload, 0, workload.ports[targets[port]]
        # DNS gives the pods' own addresses, so no port is translated.
        pods = {f"{workload.name}-{n}": n for n in range(workload.spec.get("replicas", 1))}
        assert not pod or workload.spec["serviceName"] == service
        listening = {number: number for number in workload.ports.values()}
        return workload, pods[pod] if pod else 0, listening[port]


_ADDRESS = re.compile(r"(host=)?([a-z0-9.-]+)(:| port=)(\d{4})\b")


def replace_addresses(name, text, replace):
    """`replace(host, port)` gives the new host and port. Keys can look like addresses by chance."""

    def rewrite(found):
        host, port = replace(found[2], int(found[4]))
        return f"{found[1] or ''}{host}{found[3]}{port}"

    return text if name.endswith("_KEYS") else _ADDRESS.sub(rewrite, text)


def addresses_in(texts):
    found = set()
    for name, text in texts.items():
        replace_addresses(name, text, lambda *address: found.add(address) or address)
    return found
