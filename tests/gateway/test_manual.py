"""docs/api.md is true, and a client with nothing but reflection can play."""

import re
import shutil
from pathlib import Path

import grpc
import pytest
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_gateway.settings import GatewaySettings
from riverlog_runtime.rpc.access_rules import RULES
from tests.deploy.manifests import TOOLS
from tests.harness.manual import shell

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text()


@pytest.fixture
def channel(stack):
    with grpc.insecure_channel(stack.grpc_address, [("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


@pytest.mark.skipif(
    not ((shutil.which("grpcurl") or (TOOLS / "grpcurl").exists()) and shutil.which("jq")),
    reason="needs jq, and grpcurl, which `make check-k8s` installs",
)
def test_the_pages_commands_play_a_hand(stack, tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL))
    done = shell(script, tmp_path, {"RIVERLOG_DATA_DIR": str(stack.data_dir)}, [TOOLS])
    assert '"amount": "3000"' in done.stdout and '"bestFive"' in done.stdout
    assert done.stderr.count("ERROR") == 1 and '"REASON_AMOUNT_TOO_LARGE"' in done.stderr


def test_the_page_lists_every_reason_with_its_code():
    listed = dict(re.findall(r"^\| `([A-Z_]+)` \| `([A-Z_]+)` \|", PAGE, re.MULTILINE))
    assert listed == {
        name.removeprefix("REASON_"): Refusal(number, "").error.code
        for name, number in errors_pb2.Reason.items()
        if number
    }


def test_the_page_gives_every_limits_default():
    rows = {
        setting.lower(): default
        for default, setting in re.findall(r"^\| [^|]+ \| ([^|]+) \| `([A-Z_]+)` \|", PAGE, re.M)
    }
    for name, field in GatewaySettings.model_fields.items():
        if isinstance(field.default, int | float) and name != "trace_share":
            stated = rows[name].replace("1 MiB", f"{2**20:,}")
            assert re.match(rf"{field.default:,}\b", stated), name


def test_reflection_shows_only_what_is_public(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    assert {name for name in database.get_services() if not name.startswith("grpc.")} == {
        method.rpartition(".")[0] for method in RULES
    }
    assert database.FindFileContainingSymbol("riverlog.v1.Error")
    for hidden in ("riverlog.internal.v1.DealerService", "riverlog.v1.TableBatch"):
        with pytest.raises(KeyError):
            database.FindFileContainingSymbol(hidden)


def test_a_hand_is_played_through_reflection_alone(channel):
    pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))

    def call(token, path, **fields):
        service, name = path.split("/")
        method = pool.FindServiceByName(f"riverlog.v1.{service}").methods_by_name[name]
        request = json_format.ParseDict(
            fields, message_factory.GetMessageClass(method.input_type)()
        )
        send = channel.unary_unary(f"/riverlog.v1.{path}")
        data = send(request.SerializeToString(), metadata=[("authorization", f"Bearer {token}")])
        response = message_factory.GetMessageClass(method.output_type).FromString(data)
        return json_format.MessageToDict(response)

    tokens = [call("", "AccountService/CreateGuest")["session"]["accessToken"] for _ in range(2)]
    opening = {"commandId": "open", "roomId": "binh-dan", "stake": 500, "buyIn": 50_000}
    at = call(tokens[0], "LobbyService/CreateTable", **opening)
    sitting = {"id": "sit", "takeSeat": {"buyIn": 50_000}, **at}
    call(tokens[1], "TableService/SendCommand", command=sitting)
    while "over" not in (
        hand := call(tokens[0], "TableService/GetTable", **at)["update"]["table"]["hand"]
    ):
        turn = hand["turn"]
        check_or_call = {"turn": turn["id"], "kind": turn["actions"][1]["kind"]}
        command = {"id": turn["id"], "act": check_or_call, **at}
        call(tokens[turn["seat"] - 1], "TableService/SendCommand", command=command)
    assert (len(hand["board"]), hand["results"][0]["amount"]) == (5, "1000")
