"""A real Traefik, set up by the production overlay, in front of its pods. For `make check-k8s`."""

import asyncio
import base64
import json
import ssl
import subprocess
from contextlib import ExitStack

import grpc
from websockets.asyncio.client import connect

from riverlog.client import Client
from riverlog_cli.local.ports import HOST, free_port
from tests.deploy.api_server import api_server, succeed
from tests.deploy.loopback import Cluster, get
from tests.deploy.manifests import TOOLS
from tests.harness.certificates import write_certificate
from tests.harness.waiting import wait_until


def point_at_loopback(kubectl, cluster):
    """An endpoint may not be on loopback, but an external name may."""
    for name in ("gateway", "gateway-grpc"):
        [port] = cluster.manifests.all("Service")[name]["spec"]["ports"]
        ports = [port | {"port": cluster.reach(name, port["port"])}]
        spec = {"type": "ExternalName", "externalName": HOST, "ports": ports}
        succeed(
            kubectl("-n", "riverlog", "patch", "svc", name, "--type=merge", "-p", spec_of(spec))
        )
    [ingress] = cluster.manifests.all("Ingress").values()
    http, native = ingress["spec"]["rules"]
    spec = {"rules": [{"http": http["http"]}, native | {"host": "localhost"}]}
    succeed(
        kubectl("-n", "riverlog", "patch", "ing", "riverlog", "--type=merge", "-p", spec_of(spec))
    )


def spec_of(spec):
    return json.dumps({"spec": spec})


def start_traefik(resources, folder, port):
    command = [
        TOOLS / "traefik",
        *("--global.checkNewVersion=false", "--global.sendAnonymousUsage=false"),
        f"--entryPoints.websecure.address={HOST}:{port}",
        "--providers.kubernetesCRD=true",
        "--providers.kubernetesIngress.allowExternalNameServices=true",
        "--providers.providersThrottleDuration=100ms",
    ]
    environment = {"KUBECONFIG": folder / "kubeconfig"}
    traefik = resources.enter_context(subprocess.Popen(command, cwd=folder, env=environment))
    resources.callback(traefik.kill)


async def test_https_the_websocket_and_grpc_reach_a_gateway_that_traefik_has_verified(
    rendered, tmp_path
):
    manifests, port = rendered("production"), free_port()
    cert, key = tmp_path / "public.crt", tmp_path / "public.key"
    write_certificate(cert, key)
    trust = ssl.create_default_context(cafile=cert)
    with ExitStack() as resources:
        kubectl = resources.enter_context(api_server(tmp_path))
        cluster = Cluster(manifests, tmp_path, resources)
        for pod in cluster.pods.values():
            pod.start()
        succeed(kubectl("apply", "-k", manifests.folder))
        point_at_loopback(kubectl, cluster)
        secret = ("secret", "tls", "riverlog-tls", "--cert", cert, "--key", key)
        succeed(kubectl("-n", "riverlog", "create", *secret))
        ingress_class = {
            "apiVersion": "networking.k8s.io/v1",
            "kind": "IngressClass",
            "metadata": {"name": "traefik"},
            "spec": {"controller": "traefik.io/ingress-controller"},
        }
        succeed(kubectl("apply", "-f", "-", input=json.dumps(ingress_class)))
        start_traefik(resources, tmp_path, port)

        wait_until(lambda: get(port, "/readyz", trust, HOST).status == 200, timeout_s=120)
        credentials = grpc.ssl_channel_credentials(cert.read_bytes())
        async with Client(f"localhost:{port}", credentials=credentials) as player:
            await player.register("An", "three tall herons wade")
            assert (await player.balance()).available == 0
        url = f"wss://{HOST}:{port}/play"
        async with connect(url, ssl=trust, subprotocols=["riverlog.json"], proxy=None) as socket:
            await socket.send('{"token": "none"}')
            assert "REASON_TOKEN_INVALID" in await asyncio.wait_for(socket.recv(), 30)

        # Given another authority, it refuses that gateway.
        other = json.dumps({"data": {"ca.crt": base64.b64encode(cert.read_bytes()).decode()}})
        succeed(kubectl("-n", "riverlog", "patch", "secret", "pods-ca", "-p", other))
        wait_until(lambda: get(port, "/readyz", trust, HOST).status in (500, 502))
