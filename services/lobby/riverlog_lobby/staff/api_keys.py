"""The public `ApiKeyService`, and the list from which gateways know the keys."""

import asyncio
from datetime import timedelta
from typing import Any

from riverlog.clock import Entropy
from riverlog.errors import Refusal, invalid, not_found
from riverlog.ids import is_id
from riverlog.internal.v1.directory_pb2 import LiveKey
from riverlog.text import read_why
from riverlog.v1 import api_keys_pb2 as pb
from riverlog.v1.errors_pb2 import REASON_TOO_MANY
from riverlog_lobby.accounts.names import read_name
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.accounts.players import NO_PASSWORD
from riverlog_lobby.ids import new_id
from riverlog_lobby.staff.acts import StaffActs
from riverlog_lobby.staff.new_accounts import check_staff_role
from riverlog_runtime.crypto.api_keys import hash_of, new_key
from riverlog_runtime.rpc.access_rules import role_name
from riverlog_runtime.rpc.callers import Caller

MAX_KEYS = 100
MAX_DAYS = 730
USUAL_DAYS = 365

_SPREAD_S = 1.3
"""Gateways ask once a second. An answer waits for that, so that it is true when it arrives."""
_LIST = """
    SELECT key_id, name, role, epoch_ms(created_at), epoch_ms(expires_at), revoked
    FROM api_keys JOIN players ON player_id = key_id
"""


def _keys(rows: list[tuple[Any, ...]]) -> list[pb.ApiKey]:
    fields = [field.name for field in pb.ApiKey.DESCRIPTOR.fields]
    return [pb.ApiKey(**dict(zip(fields, row, strict=True))) for row in rows]


class ApiKeyService:
    def __init__(self, store: PasswordStore, acts: StaffActs, entropy: Entropy) -> None:
        self._store = store
        self._acts = acts
        self._entropy = entropy

    async def create_api_key(
        self, request: pb.CreateApiKeyRequest, caller: Caller
    ) -> pb.CreateApiKeyResponse:
        name, why, key_id = read_name(request.name), read_why(request.why), new_id(self._entropy)
        check_staff_role(request.role)
        if request.days > MAX_DAYS:
            raise invalid("days", f"A key lasts at most {MAX_DAYS} days.", MAX_DAYS)
        secret, action = new_key(key_id, self._entropy), f"create {role_name(request.role)} API key"
        async with self._acts.doing(caller, action, key_id, why) as connection:
            await connection.fetch("SELECT pg_advisory_xact_lock(hashtext('riverlog api keys'))")
            [(count,)] = await connection.fetch("SELECT count(*) FROM api_keys WHERE NOT revoked")
            if count >= MAX_KEYS:
                message = f"There are {MAX_KEYS} keys, the most allowed; revoke one first."
                raise Refusal(REASON_TOO_MANY, message, limit=MAX_KEYS)
            # No name that a person can have begins with a tab, so a key takes none from anybody.
            await connection.fetch(
                """
                WITH account AS (
                    INSERT INTO players (
                        player_id, name, name_key, name_skeleton, password_hash, role, bot,
                        wallet_open
                    )
                    VALUES (%(id)s, %(name)s, %(unique)s, %(unique)s, %(none)s, %(role)s, true,
                        true)
                )
                INSERT INTO api_keys (key_id, secret_hash, expires_at, restore_id)
                VALUES (%(id)s, %(hash)s, now() + %(lasts)s, %(restore)s)
                """,
                {
                    "id": key_id,
                    "name": name.shown,
                    "unique": f"\t{key_id}",
                    "none": NO_PASSWORD,
                    "role": request.role,
                    "hash": hash_of(secret),
                    "lasts": timedelta(days=request.days or USUAL_DAYS),
                    "restore": (await connection.latest_restore()).id,
                },
            )
            [key] = _keys(await connection.fetch(f"{_LIST} WHERE key_id = %s", (key_id,)))
        await asyncio.sleep(_SPREAD_S)
        return pb.CreateApiKeyResponse(key=key, secret=secret)

    async def list_api_keys(
        self, _: pb.ListApiKeysRequest, caller: Caller
    ) -> pb.ListApiKeysResponse:
        await self._acts.confirm(caller)
        found = await self._store.fetch(f"{_LIST} ORDER BY revoked, created_at DESC LIMIT 200")
        return pb.ListApiKeysResponse(keys=_keys(found))

    async def revoke_api_key(
        self, request: pb.RevokeApiKeyRequest, caller: Caller
    ) -> pb.RevokeApiKeyResponse:
        key_id, why = request.key_id, read_why(request.why)
        if not is_id(key_id):
            raise not_found("key_id", "API key")
        async with self._acts.doing(caller, "revoke API key", key_id, why) as connection:
            statement = "UPDATE api_keys SET revoked = true WHERE key_id = %s RETURNING 1"
            if not await connection.fetch(statement, (key_id,)):
                raise not_found("key_id", "API key")
        await asyncio.sleep(_SPREAD_S)
        return pb.RevokeApiKeyResponse()

    async def live_keys(self) -> list[LiveKey]:
        found = await self._store.fetch(
            """
            SELECT key_id, secret_hash, role, epoch_ms(expires_at),
                restore_id <> (SELECT id FROM riverlog_table.latest_restore)
            FROM api_keys JOIN players ON player_id = key_id WHERE NOT revoked
            """
        )
        return [
            LiveKey(key_id=key_id, secret_hash=digest, role=role, expires_ms=ms, in_doubt=in_doubt)
            for key_id, digest, role, ms, in_doubt in found
        ]
