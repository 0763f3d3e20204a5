"""The ids that the wallet is given, checked before they reach SQL, a subject or a log."""

import re

from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.v1 import errors_pb2
from riverlog_runtime.rpc.access_rules import STAFF
from riverlog_runtime.rpc.callers import Caller

_NUMBERED = re.compile(r"([a-z2-7]{16})-[1-9][0-9]{0,17}")


def belongs_to(table_id: str, numbered_id: str) -> bool:
    """Whether a hold's, sitting's or hand's id is "<table id>-<number>" for this table."""
    match = _NUMBERED.fullmatch(numbered_id)
    return match is not None and match[1] == table_id


def check_id(text: str, field: str, owner: str) -> None:
    if not is_id(text):
        raise invalid(field, f"A {owner}'s id must be 16 of the characters a-z and 2-7.")


def signed_in(caller: Caller) -> str:
    if not is_id(caller.player_id):
        raise Refusal(errors_pb2.REASON_TOKEN_MISSING, "This call needs a signed-in player.")
    return caller.player_id


def whose(named: str, caller: Caller, what: str) -> str:
    """The player that a request names, or else its caller."""
    if named in ("", signed_in(caller)):
        return caller.player_id
    if caller.role not in STAFF:
        message = f"Only staff can read another player's {what}."
        raise Refusal(errors_pb2.REASON_FORBIDDEN, message, field="player_id")
    check_id(named, "player_id", "player")
    return named


def player_not_found() -> Refusal:
    message = "There is no wallet for this player."
    return Refusal(errors_pb2.REASON_PLAYER_NOT_FOUND, message, field="player_id")
