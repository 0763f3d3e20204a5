"""An account, as staff see it."""

from typing import LiteralString

from riverlog.v1.support_pb2 import PlayerListing
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.postgres_store import IS_SUSPENDED, PLAYER_COLUMNS

_FIELDS: dict[str, LiteralString] = {
    "created_ms": "epoch_ms(p.created_at)",
    "deleted": "deleted_at IS NOT NULL",
    "suspended": IS_SUSPENDED,
    "suspended_until_ms": "CASE WHEN suspended THEN future_ms(suspended_until) END",
    "muted_until_ms": "future_ms(muted_until)",
    "break_until_ms": "future_ms(p.break_until)",
    "held_until_ms": "future_ms(held_until)",
    "outside_subject": "(SELECT subject FROM identities WHERE player_id = p.player_id)",
}


async def read_listings(store: PasswordStore, player_ids: list[str]) -> list[PlayerListing]:
    """Of those that exist, in the order asked."""
    found = await store.fetch(
        f"""
        SELECT {", ".join(_FIELDS.values())}, {PLAYER_COLUMNS}
        FROM unnest(%s::text[]) WITH ORDINALITY AS asked (player_id, place)
        JOIN players p USING (player_id) ORDER BY place
        """,
        (player_ids,),
    )
    return [
        PlayerListing(
            account=Player(*row[len(_FIELDS) :]).account(), **dict(zip(_FIELDS, row, strict=False))
        )
        for row in found
    ]
