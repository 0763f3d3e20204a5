"""A real kube-apiserver and etcd on loopback. There is no node, so nothing that is applied runs."""

import json
import secrets
import ssl
import subprocess
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPSConnection

from riverlog_cli.local.ports import HOST, free_port
from tests.deploy.manifests import TOOLS
from tests.harness.certificates import write_certificate
from tests.harness.waiting import wait_until

_CUSTOM_KINDS = {
    "monitoring.coreos.com/v1": "PodMonitor PrometheusRule",
    # Traefik reads none until all of them exist.
    "traefik.io/v1alpha1": "IngressRoute IngressRouteTCP IngressRouteUDP Middleware MiddlewareTCP "
    "ServersTransport ServersTransportTCP TLSOption TLSStore TraefikService",
}


@contextmanager
def api_server(folder):
    """Yields `kubectl(*arguments, input=None)`, which can reach this server and no other."""
    cert, key, tokens = folder / "cert.pem", folder / "key.pem", folder / "tokens.csv"
    port, token = free_port(), secrets.token_hex(16)
    store, peer = (f"http://{HOST}:{free_port()}" for _ in range(2))
    write_certificate(cert, key)
    trust = ssl.create_default_context(cafile=cert)
    tokens.write_text(f"{token},admin,admin,system:masters\n")
    config = folder / "kubeconfig"
    config.write_text(json.dumps(_kubeconfig(f"https://{HOST}:{port}", cert, token)))
    commands = {
        "etcd": [
            f"--data-dir={folder / 'etcd'}",
            *(f"--listen-client-urls={store}", f"--advertise-client-urls={store}"),
            *(f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"),
            f"--initial-cluster=default={peer}",
        ],
        "kube-apiserver": [
            f"--etcd-servers={store}",
            *(f"--bind-address={HOST}", f"--advertise-address={HOST}", f"--secure-port={port}"),
            *(f"--tls-cert-file={cert}", f"--tls-private-key-file={key}"),
            *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
            f"--service-account-issuer=https://{HOST}",
            *(f"--token-auth-file={tokens}", "--authorization-mode=RBAC"),
            *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16"),
        ],
    }

    def kubectl(*arguments, input=None):
        own = [f"--kubeconfig={config}", f"--cache-dir={folder / 'cache'}"]
        command = [TOOLS / "kubectl", *own, *arguments]
        return subprocess.run(command, input=input, env={}, capture_output=True, text=True)

    def is_ready():
        for name, process in processes.items():
            assert process.poll() is None, (folder / f"{name}.log").read_text()
        with closing(HTTPSConnection(HOST, port, timeout=10, context=trust)) as connection:
            try:
                connection.request("GET", "/readyz", headers={"authorization": f"Bearer {token}"})
                return connection.getresponse().status == 200
            except OSError:
                return False

    with ExitStack() as resources:
        processes = {}
        for name, arguments in commands.items():
            with (folder / f"{name}.log").open("wb") as log:
                process = subprocess.Popen(
                    [TOOLS / name, *arguments], stdout=log, stderr=log, env={}
                )
            processes[name] = resources.enter_context(process)
            resources.callback(process.kill)
        wait_until(is_ready, timeout_s=120)
        definitions = {"apiVersion": "v1", "kind": "List", "items": list(_definitions())}
        succeed(kubectl("create", "-f", "-", input=json.dumps(definitions)))
        succeed(kubectl("wait", "--for=condition=Established", "crd", "--all"))
        yield kubectl


def succeed(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def _definitions():
    """They take any fields: the real schemas come with Traefik and the Prometheus operator."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for api, kinds in _CUSTOM_KINDS.items():
        group, version = api.split("/")
        for kind in kinds.split():
            plural = f"{kind.lower()}s"
            yield {
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"name": f"{plural}.{group}"},
                "spec": {
                    "group": group,
                    "scope": "Namespaced",
                    "names": {"kind": kind, "plural": plural},
                    "versions": [
                        {"name": version, "served": True, "storage": True, "schema": schema}
                    ],
                },
            }


def _kubeconfig(url, ca_file, token):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "check",
        "contexts": [{"name": "check", "context": {"cluster": "check", "user": "check"}}],
        "users": [{"name": "check", "user": {"token": token}}],
        "clusters": [
            {"name": "check", "cluster": {"server": url, "certificate-authority": str(ca_file)}}
        ],
    }
