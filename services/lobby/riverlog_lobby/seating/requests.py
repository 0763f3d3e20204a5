"""What tells one CreateTable, QuickSeat or MoveTable from another, and who may send one."""

import hashlib
from typing import NamedTuple

from riverlog.errors import Refusal
from riverlog.ids import check_command_id
from riverlog.v1 import account_pb2, errors_pb2
from riverlog.v1.lobby_pb2 import CreateTableRequest, MoveTableRequest, QuickSeatRequest
from riverlog_lobby.accounts.players import signed_in
from riverlog_runtime.rpc.callers import Caller


class SeatRequest(NamedTuple):
    player_id: str
    command_id: str
    digest: bytes
    """Of the contents, which tells a retry from another request with the same id."""


def identify(
    message: CreateTableRequest | QuickSeatRequest | MoveTableRequest, caller: Caller
) -> SeatRequest:
    player_id = signed_in(caller)
    check_may_sit(caller.role)
    check_command_id(message.command_id)
    contents = message.DESCRIPTOR.name.encode() + message.SerializeToString(deterministic=True)
    return SeatRequest(player_id, message.command_id, hashlib.sha256(contents).digest())


def check_may_sit(role: account_pb2.Role.ValueType) -> None:
    if role != account_pb2.ROLE_PLAYER:
        message = "A staff account cannot sit at a table; play with a player's account."
        raise Refusal(errors_pb2.REASON_FORBIDDEN, message)
