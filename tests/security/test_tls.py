import json

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.harness.manual import blocks, shell


def test_with_tls_a_stack_deals_hands_and_answers_no_plain_text(start_stack, tmp_path):
    [script] = blocks("running.md", "TLS")
    shell(script.partition("RIVERLOG_TLS_CERT_FILE")[0], tmp_path)
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    stack = start_stack(own_servers=True, tls_cert_file=cert, tls_key_file=key, tls_ca_file=cert)

    result = stack.cli("simulate", "--tables", 1, "--hands", 3, "--seats", 2, "--json")
    assert (result.returncode, json.loads(result.stdout)["errors"]) == (0, 0)
    refused = stack.cli("admin", "deposit", "a" * 16, 1, "--reference", "r")
    assert refused.stderr.startswith("PLAYER_NOT_FOUND")
    assert "TLS required for client connections" in stack.log("nats")
    for name in ("table", "wallet", "lobby", "audit", "gateway"):
        address = stack.settings(name)["RIVERLOG_LISTEN_ADDRESS"]
        options = [("grpc.enable_http_proxy", 0)]
        with grpc.insecure_channel(address, options) as channel, pytest.raises(grpc.RpcError):
            health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=30)
