"""The production overlay's certificates, under the names that they have in a cluster."""

import ssl
from contextlib import suppress

import pytest

from riverlog_cli.services import SERVICES
from tests.deploy.manifests import MANAGED_HOST, POD_IP, addresses_in, prepare_overlay, render
from tests.deploy.settings import load_strictly
from tests.harness.manual import blocks, shell
from tests.harness.stack import riverlog


def handshake(folder, program, name, authority=None):
    """In memory, with the checks that Python 3.13 makes by default. Raises if they fail."""
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(folder / f"{program}.crt", folder / f"{program}.key")
    calling = ssl.create_default_context(cadata=authority or (folder / "ca.crt").read_text())
    calling.verify_flags |= ssl.VERIFY_X509_STRICT
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = calling.wrap_bio(down, up, server_hostname=name)
    for side in (client, serving.wrap_bio(up, down, server_side=True)):
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
    client.do_handshake()


@pytest.fixture
def folder(tmp_path):
    assert riverlog("secrets", tmp_path / "secrets").returncode == 0
    return tmp_path / "secrets"


def contents(folder):
    return {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_each_pod_holds_its_own_key_and_none_holds_the_authoritys(rendered):
    manifests = rendered("production")
    written = contents(manifests.folder / "secrets" / "tls")
    for name in (*SERVICES, "nats"):
        assert manifests.mounts(manifests.workloads[name])["/etc/tls"] == {
            "tls.crt": written[f"{name}.crt"],
            "tls.key": written[f"{name}.key"],
            "ca.crt": written["ca.crt"],
        }
    held = [
        text for name in manifests.all("Secret") for text in manifests.data("Secret", name).values()
    ]
    assert written["ca.key"] not in held


def test_every_name_that_a_pod_calls_is_in_the_certificate_of_that_callee_alone(rendered):
    manifests = rendered("production")
    folder = manifests.folder / "secrets" / "tls"
    called = set()
    for name in (*SERVICES, "nats"):
        environment = manifests.environment(manifests.workloads[name])
        for host, port in addresses_in(environment):
            if host not in ("0.0.0.0", POD_IP, MANAGED_HOST):
                called.add((host, manifests.resolve(host, port)[0].name))
    [transport] = manifests.all("ServersTransport").values()
    called.add((transport["spec"]["serverName"], "gateway"))
    assert {callee for _, callee in called} == {*SERVICES, "nats"}
    for host, callee in called:
        handshake(folder, callee, host)
        for other in {*SERVICES, "nats"} - {callee}:
            with pytest.raises(ssl.SSLCertVerificationError, match="Hostname mismatch"):
                handshake(folder, other, host)


def test_only_a_call_to_an_ip_address_expects_the_replicas_name(rendered):
    manifests = rendered("production")
    settings = load_strictly(manifests, "gateway")
    addresses = [load_strictly(manifests, "table").address, "[fd00::1]:9000", "wallet:9000"]
    assert list(map(settings.certificate_name, addresses)) == ["table", "table", None]


def test_a_tournament_replica_tells_its_peers_from_table_replicas(rendered):
    manifests = rendered("production")
    for name in ("table", "tournament"):
        settings = load_strictly(manifests, name)
        assert settings.certificate_name(settings.address, is_peer=True) == name
        assert settings.certificate_name(settings.address) == "table"


def test_an_added_service_gets_a_certificate_of_the_old_authority(folder):
    for path in list(folder.rglob("tournament.*")):
        path.unlink()
    before = contents(folder)
    shell(blocks("kubernetes.md", "Secrets")[0], folder.parent)
    assert before.items() < contents(folder).items()
    handshake(folder / "tls", "tournament", "tournament", before["ca.crt"])


def test_renewing_keeps_the_authority_and_every_other_secret(folder):
    before = contents(folder)
    renew, _apply = blocks("kubernetes.md", "Renewing certificates")[0].splitlines()
    shell(renew, folder.parent)
    after = contents(folder)
    assert {name for name in after if after[name] != before[name]} == {
        f"{program}.{kind}" for program in (*SERVICES, "nats") for kind in ("crt", "key")
    }
    handshake(folder / "tls", "wallet", "wallet", before["ca.crt"])


def test_a_folder_without_certificates_gets_a_new_authority(folder):
    before = contents(folder)
    (folder / "tls").rename(folder.with_name("leaked"))
    assert riverlog("secrets", folder, "--renew-certificates").returncode == 0
    assert contents(folder)["table.env"] == before["table.env"]
    handshake(folder / "tls", "wallet", "wallet")
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(folder / "tls", "wallet", "wallet", before["ca.crt"])


def test_renewing_names_what_it_lacks_and_changes_nothing(folder):
    def refusal(target):
        before = contents(folder.parent)
        refused = riverlog("secrets", target, "--renew-certificates")
        assert (refused.returncode, contents(folder.parent)) == (2, before)
        return refused.stderr

    assert "is not a folder that `riverlog secrets` has filled" in refusal(folder.parent)
    (folder / "tls" / "table.key").replace(folder / "tls" / "ca.key")
    assert "are not a pair" in refusal(folder)
    (folder / "tls" / "ca.key").unlink()
    assert "ca.key: No such file" in refusal(folder)


def test_the_overlay_without_its_tls_component_is_plain_throughout(rendered, tmp_path):
    assert rendered("production").all("ServersTransport")
    overlay = prepare_overlay("production", tmp_path)
    file = overlay / "kustomization.yaml"
    file.write_text(file.read_text().replace("  - tls\n", ""))
    manifests = render(overlay)
    assert all(load_strictly(manifests, name).tls_cert_file is None for name in SERVICES)
    assert manifests.mounts(manifests.workloads["nats"])["/etc/nats"]["tls.conf"] == ""
    assert manifests.ingress_schemes() == {("gateway", 8080): "http", ("gateway", 9000): "h2c"}
