"""The record of who saw hidden cards. An access is recorded before the cards are read."""

import json
from collections.abc import Sequence

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from riverlog.clock import Clock
from riverlog.v1.account_pb2 import Profile
from riverlog.v1.audit_pb2 import Look
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.callers import Caller


class CardAccessLog:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    async def record(self, caller: Caller, request: Message, named: Sequence[str] = ()) -> None:
        """A name in the filter is kept as the ids that it `named`, since names can be erased."""
        asked = MessageToDict(request)
        if asked.get("filter", {}).pop("playerName", None):
            asked["filter"]["playerIds"] = list(named)
        method = request.DESCRIPTOR.name.removesuffix("Request")
        await self._database.fetch(
            "INSERT INTO looks (time_ms, auditor_id, method, request) VALUES (%s, %s, %s, %s)",
            (self._clock.now_ms(), caller.player_id, method, json.dumps(asked)),
        )

    async def page(self, before_id: int, most: int) -> list[tuple[int, Look]]:
        found = await self._database.fetch(
            """
            SELECT look_id, time_ms, auditor_id, method, request FROM looks
            WHERE look_id < %s ORDER BY look_id DESC LIMIT %s
            """,
            (before_id, most),
        )
        return [
            (key, Look(time_ms=time, auditor=Profile(player_id=who), method=method, request=asked))
            for key, time, who, method, asked in found
        ]
