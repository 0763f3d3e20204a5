import json
import re
import uuid

from riverlog.v1 import cashier_pb2, lobby_pb2
from riverlog.v1.cashier_pb2_grpc import CashierServiceStub
from tests.harness.metrics_port import PROCESSES
from tests.harness.players import Game
from tests.harness.waiting import eventually


def trail(stack, command_id):
    """What a search of every log for the id finds."""
    lines = [line for name in PROCESSES for line in stack.log(name).splitlines()]
    found = [json.loads(line) for line in lines if command_id in line]
    assert all(line["command"] == command_id for line in found)
    return found


def steps(lines):
    return {line["service"]: (line["kind"], line["outcome"]) for line in lines}


async def test_a_buy_in_can_be_followed_through_four_services(stack, join):
    player, command_id = await join(stack), uuid.uuid4().hex
    request = lobby_pb2.CreateTableRequest(
        command_id=command_id, room_id="binh-dan", stake=500, buy_in=20_000
    )
    table_id = (await player.call(player.lobby.CreateTable, request)).table_id
    lines = trail(stack, command_id)
    assert steps(lines) == {
        "wallet": ("hold", "ok"),
        "table": ("take_seat", "ok"),
        "lobby": ("create_table", "ok"),
        "gateway": ("create_table", "ok"),
    }
    assert {(line["player"], line["level"]) for line in lines} == {(player.id, "info")}
    assert {line["table"] for line in lines if line["service"] != "gateway"} == {table_id}
    await Game(table_id, [player]).cash_out()
    await eventually(lambda: re.search(f"cash_out.*{table_id}", stack.log("wallet")))
    wallet = [json.loads(line) for line in stack.log("wallet").splitlines() if table_id in line]
    posted = [(line["kind"], line["change"]) for line in wallet if line["event"] == "posted"]
    assert posted == [("buy_in", -20_000), ("cash_out", 20_000)]


async def test_a_refusal_is_followed_to_its_source_and_actions_stay_out(stack, join):
    players = [await join(stack), await join(stack)]
    game = await Game.start(players, no_pauses=True)
    action_id, top_up_id = uuid.uuid4().hex, uuid.uuid4().hex
    await game.act("FOLD", id=action_id)
    assert trail(stack, action_id) == []

    everything = (await players[0].balance()).available
    request = cashier_pb2.WithdrawRequest(
        reference=game.id, player_id=players[0].id, amount=everything, note="a test"
    )
    operator = [("authorization", f"Bearer {stack.operator_token()}")]
    await CashierServiceStub(players[0].channel).Withdraw(request, metadata=operator)
    await players[0].refused(game.id, "NOT_ENOUGH_WIN", id=top_up_id, top_up={"amount": 5_000})
    said = {
        line["service"]: line.get("outcome") or line["reason"] for line in trail(stack, top_up_id)
    }
    assert said == dict.fromkeys(("wallet", "table", "gateway"), "REASON_NOT_ENOUGH_WIN")
    await game.cash_out()
