"""Each overlay's own commands, settings and secrets make a card room that deals a hand."""

import asyncio
import json
import socket
import ssl
import time
from contextlib import ExitStack, suppress

import grpc
import pyotp
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from riverlog.client import Client
from riverlog.v1.game_pb2 import ACTION_KIND_CALL, ACTION_KIND_CHECK
from riverlog.v1.tournament_pb2 import TournamentPlan
from riverlog_cli.local.ports import HOST
from riverlog_cli.services import SERVICES
from tests.deploy.loopback import Cluster, get
from tests.harness.stack import riverlog
from tests.harness.waiting import eventually, wait_until

BUY_IN = 50_000
PROBED = {"metrics", "monitor"}
PASSWORD = "correct horse battery staple"


@pytest.fixture
def cluster(manifests, tmp_path):
    with ExitStack() as resources:
        cluster = Cluster(manifests, tmp_path, resources)
        yield cluster
    # pytest shows it only if the test has failed.
    for pod in cluster.pods.values():
        if pod.process:
            print(f"--- {pod.name}", *pod.log().splitlines()[-15:], sep="\n")


def wait_for(pods, probe):
    wait_until(lambda: all(pod.probe(probe) == 200 for pod in pods))


def start_with_the_migration_last(cluster):
    job = cluster.pods["migrate-0"]
    servers = [pod for pod in cluster.pods.values() if pod is not job]
    for pod in servers:
        pod.start()
    wait_for(servers, "startupProbe")

    services = [pod for pod in servers if pod.workload.name in SERVICES]
    with_schema = [pod for pod in services if SERVICES[pod.workload.name].has_schema]
    wait_until(lambda: all("password authentication failed" in pod.log() for pod in with_schema))
    assert {pod.name: pod.probe("readinessProbe") for pod in services} == {
        pod.name: 503 for pod in services
    }
    assert all(pod.probe("livenessProbe") == 200 for pod in servers)

    job.start()
    assert job.process.wait(120) == 0, job.log()
    wait_for(servers, "readinessProbe")
    return servers


def first_operator_token(cluster, address):
    def admin(*arguments):
        done = cluster.pods["lobby-0"].exec("riverlog", "admin", *arguments, input=PASSWORD)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    admin("create-operator", "chief")
    sign_in = ("sign-in", "chief", "--address", address)
    set_up = ("second-factor", "--address", address, "--token", admin(*sign_in))
    app = pyotp.TOTP(json.loads(admin(*set_up, "--json"))["secret"])
    admin(*set_up, "--code", app.now())
    return admin(*sign_in, "--code", app.at(time.time() + 30))


async def check_down(client):
    table = await client.quick_seat("binh-dan", buy_in=BUY_IN, stake=500)
    async for _ in table:
        if table.view.hand.over and table.own.cards:
            return table.view.hand
        if turn := table.turn:
            can_check = any(action.kind == ACTION_KIND_CHECK for action in turn.actions)
            await table.act(ACTION_KIND_CHECK if can_check else ACTION_KIND_CALL)
    raise AssertionError("the table closed before a hand had ended")


async def test_the_manifests_start_in_the_worst_order_and_deal_a_hand(cluster):
    servers = start_with_the_migration_last(cluster)
    address = f"localhost:{cluster.reach('gateway-grpc', 9000)}"
    is_production = cluster.manifests.overlay == "production"
    authority = cluster.manifests.folder / "secrets" / "tls" / "ca.crt"
    trust = ssl.create_default_context(cafile=authority) if is_production else None
    credentials = grpc.ssl_channel_credentials(authority.read_bytes()) if is_production else None
    assert get(cluster.reach("gateway", 8080), "/readyz", trust).status == 200

    async with (
        Client(address, credentials=credentials) as ann,
        Client(address, credentials=credentials) as bob,
    ):
        await ann.register("Ann", PASSWORD)
        await bob.register("Bob", PASSWORD)
        if is_production:
            token = first_operator_token(cluster, address)
            for player in (ann, bob):
                assert (await player.balance()).available == 0
                order = ("admin", "deposit", player.player_id, 2 * BUY_IN, "--address", address)
                paid = riverlog(
                    *order, "--reference", player.player_id, token=token, tls_ca_file=authority
                )
                assert paid.returncode == 0, paid.stderr

        hand, same = await asyncio.gather(check_down(ann), check_down(bob))
        assert hand.hand_id == same.hand_id
        assert len(hand.board) == 5
        assert hand.hand_id in [each.hand_id for each in await eventually(ann.hands)]

        plan = TournamentPlan(name="Friends", buy_in=500, max_entries=2)
        friends = await ann.tournaments.create_private(plan)
        await bob.tournaments.enter(friends.listing.tournament_id, friends.invitation_code)

    nodes = [pod for pod in servers if pod.workload.name == "nats"]
    await eventually(lambda: all(stored_messages(node) for node in nodes))
    assert all(pod.probe("livenessProbe") == 200 for pod in servers)
    for pod in servers:
        assert plain_ports(pod) == (set() if is_production else set(pod.workload.ports) - PROBED)


def plain_ports(pod):
    """The names of those that work without TLS, but for the one that probes ask."""

    def is_plain(name):
        port = pod.port(name)
        if name == "http":
            return get(port, "/healthz").status == 200
        if name == "grpc":
            with grpc.insecure_channel(
                f"{HOST}:{port}", [("grpc.enable_http_proxy", 0)]
            ) as channel:
                check = health_pb2_grpc.HealthStub(channel).Check
                return check.future(health_pb2.HealthCheckRequest(), 30).exception() is None
        with socket.create_connection((HOST, port), 30) as link, link.makefile("rb") as lines:
            if name == "route":  # With TLS, a node waits for the handshake before it says a word.
                link.sendall(b"PING\r\n")
                with suppress(ConnectionResetError):
                    return lines.readline().startswith(b"INFO")
                return False
            return not json.loads(lines.readline().removeprefix(b"INFO")).get("tls_required")

    return set(filter(is_plain, set(pod.workload.ports) - PROBED))


def stored_messages(node):
    return json.loads(get(node.port("monitor"), "/jsz").body)["messages"]
