"""Finds accounts by a name, or part of one, that staff typed from memory."""

from typing import LiteralString

from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN
from riverlog_lobby.accounts.names import read_name
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_runtime.rpc.access_rules import STAFF
from riverlog_runtime.rpc.callers import Caller

MAX_NAMESAKES = 200

_PIECE = 4
"""As in the function `name_pieces`."""
_BARE = "bare_name(name_key)"
_SEARCHES: tuple[LiteralString, ...] = (
    f"{_BARE} = %(bare)s AND deleted_at IS NULL",
    f"{_BARE} > %(bare)s AND {_BARE} < %(after)s AND deleted_at IS NULL ORDER BY {_BARE}",
    f"name_pieces({_BARE}) @@ %(pieces)s::tsquery AND strpos({_BARE}, %(bare)s) > 1",
)
"""The whole name, its start, and any other part."""


class NameSearch:
    def __init__(self, store: PasswordStore) -> None:
        self._store = store

    async def namesakes(self, typed: str, caller: Caller) -> list[str]:
        """The accounts that have the name but for its spaces and accents, guests too."""
        if caller.role not in STAFF:
            raise Refusal(REASON_FORBIDDEN, "Only staff can search by name.", field="player_name")
        name = read_name(" ".join(typed.split()), "player_name")
        found = await self._store.fetch(
            f"SELECT player_id FROM players WHERE {_BARE} = bare_name(%s) "
            "AND deleted_at IS NULL LIMIT %s",
            (name.key, MAX_NAMESAKES + 1),
        )
        if len(found) > MAX_NAMESAKES:
            message = f"More than {MAX_NAMESAKES} accounts have that name; search by id instead."
            raise invalid("player_name", message, MAX_NAMESAKES)
        return [player_id for (player_id,) in found]

    async def by_id_or_part(self, typed: str, most: int) -> list[str]:
        """The id that `typed` may be comes first, whether or not an account has it."""
        key = read_name(" ".join(typed.split()), "text").key
        found = dict.fromkeys(filter(is_id, [key]))
        async with self._store.connection() as connection, connection.transaction():
            [(bare,)] = await connection.fetch("SELECT bare_name(%s)", (key,))
            # With a limit, the planner would rather work out the pieces of every name.
            await connection.fetch("SET LOCAL enable_seqscan = off")
            await connection.fetch("SET LOCAL jit = off")
            values = {
                "bare": bare,
                "after": f"{bare}\U0010ffff",
                "pieces": _pieces(bare),
                "most": most,
            }
            for search in _SEARCHES:
                if bare and len(found) < most:
                    query = f"SELECT player_id FROM players WHERE {search} LIMIT %(most)s"
                    found |= {each: None for (each,) in await connection.fetch(query, values)}
        return list(found)


def _pieces(bare: str) -> str:
    """A `tsquery` that every name with this part meets."""
    pieces = (bare[start : start + _PIECE] for start in range(max(1, len(bare) - _PIECE + 1)))
    quoted = (piece.replace("\\", "\\\\").replace("'", "''") for piece in pieces)
    return " & ".join(f"'{piece}'" + ":*" * (len(bare) < _PIECE) for piece in quoted)
