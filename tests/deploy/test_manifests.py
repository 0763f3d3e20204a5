"""What an API server accepts without looking: references, settings, and who holds which secret."""

import ast
import inspect
import re

from psycopg.conninfo import conninfo_to_dict

from riverlog_cli.services import SERVICES
from tests.deploy.manifests import POD_IP, ROOT, addresses_in, selects
from tests.deploy.settings import load_strictly as settings_of
from tests.harness.servers import NATS_IMAGE, POSTGRES_IMAGE

MANUAL = (ROOT / "docs" / "kubernetes.md").read_text("utf-8")


def autoscalers(manifests):
    specs = (each["spec"] for each in manifests.all("HorizontalPodAutoscaler").values())
    return {spec["scaleTargetRef"]["name"]: spec for spec in specs}


def replica_range(manifests, name):
    if scaler := autoscalers(manifests).get(name):
        return scaler["minReplicas"], scaler["maxReplicas"]
    return (manifests.workloads[name].spec["replicas"],) * 2


def connections_of(service):
    """The sum of the pools that the service's `build` makes, and the archiver's own connection."""
    from riverlog_runtime.postgres.database import Database

    default = inspect.signature(Database).parameters["max_connections"].default
    tree = ast.parse((SERVICES[service].folder / "main.py").read_text("utf-8"))
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    pools = (call for call in calls if ast.unparse(call.func) == "Database")
    return (service == "audit") + sum(
        next((k.value.value for k in pool.keywords if k.arg == "max_connections"), default)
        for pool in pools
    )


def test_every_service_runs_with_settings_that_it_knows_and_accepts(manifests):
    assert set(manifests.all("Deployment")) == set(SERVICES)
    for name in SERVICES:
        assert manifests.workloads[name].container["command"] == ["riverlog", "serve", name]
        settings_of(manifests, name)


def test_each_secret_exists_and_goes_to_one_workload(manifests):
    holders = {}
    for name, workload in manifests.workloads.items():
        [secret] = (
            s["secretRef"]["name"] for s in workload.container["envFrom"] if "secretRef" in s
        )
        holders[secret] = name
        written = (manifests.folder / "secrets" / f"{name}.env").read_text().splitlines()
        assert manifests.data("Secret", secret) == dict(line.split("=", 1) for line in written)
        assert workload.pod["automountServiceAccountToken"] is False
    others = {name for name in manifests.all("Secret") if "-tls-" in name or name == "pods-ca"}
    assert set(holders) == set(manifests.all("Secret")) - others
    assert sorted(holders.values()) == sorted(manifests.workloads)


def test_every_mounted_file_and_variable_that_is_named_exists(manifests):
    for workload in manifests.workloads.values():
        environment, mounts = manifests.environment(workload), manifests.mounts(workload)
        files = {f"{at}/{name}": text for at in mounts for name, text in mounts[at].items()}
        words = [*workload.container.get("command", []), *environment.values()]
        words += re.findall(r'"(/etc/.*)"', "".join(files.values()))
        assert {word for word in words if word.startswith("/etc/")} <= set(files)
        assert set(re.findall(r"\$(\w+)", "".join(files.values()))) <= set(environment)


def test_pods_listen_on_exactly_the_ports_that_they_declare(manifests):
    for name in (*SERVICES, "nats"):
        workload = manifests.workloads[name]
        texts = manifests.environment(workload)
        for files in manifests.mounts(workload).values():
            texts |= files
        listening = {port for host, port in addresses_in(texts) if host == "0.0.0.0"}
        assert listening == set(workload.ports.values()), name


def test_probes_ask_the_metrics_port(manifests):
    paths = {"startupProbe": "/healthz", "livenessProbe": "/healthz", "readinessProbe": "/readyz"}
    for name in SERVICES:
        workload = manifests.workloads[name]
        port = settings_of(manifests, name).metrics_address.rpartition(":")[2]
        assert workload.spec["template"]["metadata"]["annotations"]["prometheus.io/port"] == port
        for probe, path in paths.items():
            asked = workload.container[probe]["httpGet"]
            assert (asked["path"], workload.ports[asked["port"]]) == (path, int(port))


def test_each_call_goes_through_a_headless_service_to_the_right_port(manifests):
    for name, service in SERVICES.items():
        for callee in service.calls:
            host, port = getattr(settings_of(manifests, name), f"{callee}_address").split(":")
            workload, _, reached = manifests.resolve(host, int(port))
            assert manifests.all("Service")[host]["spec"]["clusterIP"] == "None"
            assert workload.name == callee
            assert settings_of(manifests, callee).listen_address == f"0.0.0.0:{reached}"


def test_every_service_port_leads_to_a_container_port(manifests):
    for name, service in manifests.all("Service").items():
        ports = manifests.behind(name).ports
        assert all(port["targetPort"] in ports for port in service["spec"].get("ports", []))


def test_a_replica_that_owns_logs_advertises_its_own_pod(manifests):
    for name in ("table", "tournament"):
        settings = settings_of(manifests, name)
        assert settings.address == settings.listen_address.replace("0.0.0.0", POD_IP)


def test_no_service_link_can_become_a_setting(manifests):
    assert all(each.pod["enableServiceLinks"] is False for each in manifests.workloads.values())


def test_every_container_has_requests_and_a_memory_limit(manifests):
    for workload in manifests.workloads.values():
        resources = workload.container["resources"]
        assert set(resources["requests"]) == {"cpu", "memory"}
        assert "memory" in resources["limits"]


def test_replicas_are_spread_and_leave_one_at_a_time(manifests):
    budgets = [each["spec"] for each in manifests.all("PodDisruptionBudget").values()]
    clustered = ["nats"] if manifests.overlay == "production" else []
    for name in (*SERVICES, *clustered):
        workload = manifests.workloads[name]
        assert replica_range(manifests, name)[0] >= 2
        [budget] = (each for each in budgets if selects(each["selector"], workload.labels))
        assert budget["maxUnavailable"] == 1
        spreads = workload.pod["topologySpreadConstraints"]
        assert all(selects(each["labelSelector"], workload.labels) for each in spreads)


def test_every_service_has_an_autoscaler_that_applying_again_does_not_undo(manifests):
    assert set(autoscalers(manifests)) == set(SERVICES)
    for name in autoscalers(manifests):
        assert "replicas" not in manifests.workloads[name].spec


def test_the_manual_gives_each_services_replicas(manifests):
    column = {"self-contained": 2, "production": 3}[manifests.overlay]
    for name in SERVICES:
        [row] = re.findall(rf"^\| {name} \| \d+ to .*", MANUAL, re.MULTILINE)
        assert row.split("|")[column].strip() == "{} to {}".format(*replica_range(manifests, name))


def test_the_manual_gives_the_most_connections_and_postgres_allows_them(manifests):
    most = 1  # The migration's.
    for name in (name for name, service in SERVICES.items() if service.has_schema):
        surge = manifests.workloads[name].spec["strategy"]["rollingUpdate"]["maxSurge"]
        most += connections_of(name) * (replica_range(manifests, name)[1] + surge)
        assert re.search(rf"^\| {name} \|.*\| {connections_of(name)} \|$", MANUAL, re.MULTILINE)
    assert f"**{most}** in `{manifests.overlay}`" in MANUAL
    if postgres := manifests.workloads.get("postgres"):
        assert int(postgres.container["args"][-1].removeprefix("max_connections=")) >= most + 10


def test_only_the_self_contained_overlay_has_play_money(manifests):
    assert settings_of(manifests, "wallet").play_money == (manifests.overlay == "self-contained")


def test_each_stream_has_room_and_a_copy_on_every_nats_node(manifests):
    nodes = manifests.workloads["nats"].spec["replicas"]
    assert nodes == {"production": 3, "self-contained": 1}[manifests.overlay]
    table, tournament = (settings_of(manifests, name) for name in ("table", "tournament"))
    assert table.stream_replicas == tournament.stream_replicas == nodes
    configuration = "".join(manifests.mounts(manifests.workloads["nats"])["/etc/nats"].values())
    [room_gib] = set(re.findall(r"max_file_store: (\d+)GB", configuration))
    assert table.stream_max_bytes + tournament.tournament_stream_max_bytes < int(room_gib) << 30


def test_production_verifies_postgres_and_sends_no_start_up_options(rendered):
    manifests = rendered("production")
    environments = [manifests.environment(each) for each in manifests.workloads.values()]
    clients = [each for each in environments if "RIVERLOG_POSTGRES_DSN" in each]
    assert len({conninfo_to_dict(each["RIVERLOG_POSTGRES_DSN"])["user"] for each in clients}) == 6
    for environment in clients:
        assert environment["PGSSLMODE"] == "verify-full"
        assert "PGOPTIONS" not in environment


def test_the_ingress_speaks_tls_to_clients_and_to_both_of_the_gateways_ports(rendered):
    manifests = rendered("production")
    [ingress] = (each["spec"] for each in manifests.all("Ingress").values())
    assert [rule["host"] for rule in ingress["rules"]] == ingress["tls"][0]["hosts"]
    settings = settings_of(manifests, "gateway")
    assert {f"0.0.0.0:{port}": s for (_, port), s in manifests.ingress_schemes().items()} == {
        settings.http_address: "https",
        settings.listen_address: "https",
    }
    assert settings.trusted_proxies


def test_the_prometheus_operator_is_told_of_every_services_metrics(rendered):
    manifests = rendered("production")
    [monitor] = (each["spec"] for each in manifests.all("PodMonitor").values())
    [endpoint] = monitor["podMetricsEndpoints"]
    assert {
        name: f"0.0.0.0:{workload.ports[endpoint['port']]}"
        for name, workload in manifests.workloads.items()
        if selects(monitor["selector"], workload.labels)
    } == {name: settings_of(manifests, name).metrics_address for name in SERVICES}


def test_the_tests_use_the_servers_that_the_manifests_name(rendered):
    workloads = rendered("self-contained").workloads
    images = [workloads[name].container["image"] for name in ("postgres", "nats")]
    assert images == [POSTGRES_IMAGE, NATS_IMAGE]
