"""Finds accounts by a name that an auditor typed from memory."""

from riverlog.errors import Refusal, invalid
from riverlog.v1.account_pb2 import ROLE_AUDITOR
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN
from riverlog_lobby.accounts.names import read_name
from riverlog_lobby.staff.store import StaffStore
from riverlog_runtime.rpc.callers import Caller

MAX_NAMESAKES = 200


class NameSearch:
    def __init__(self, store: StaffStore) -> None:
        self._store = store

    async def find(self, typed: str, caller: Caller) -> list[str]:
        if caller.role != ROLE_AUDITOR:
            message = "Only an auditor can search by name."
            raise Refusal(REASON_FORBIDDEN, message, field="player_name")
        name = read_name(" ".join(typed.split()), "player_name")
        found = await self._store.find_namesakes(name.key, MAX_NAMESAKES + 1)
        if len(found) > MAX_NAMESAKES:
            message = f"More than {MAX_NAMESAKES} accounts have that name; search by id instead."
            raise invalid("player_name", message, MAX_NAMESAKES)
        return found
