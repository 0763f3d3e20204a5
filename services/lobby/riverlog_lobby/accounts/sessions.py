"""Sessions: one refresh token each, stored as a hash, and any number of short-lived access tokens.

A refresh token is not replaced when it is used. It is a guest's only key to the wallet, and the
answer that carried its successor could be lost.
"""

import hashlib
import secrets
from datetime import timedelta

from riverlog.errors import Refusal, invalid
from riverlog.v1 import errors_pb2
from riverlog.v1.account_pb2 import Session
from riverlog_lobby.accounts.players import PLAYER_COLUMNS, Player, new_id
from riverlog_lobby.accounts.restore_check import Era, RestoreCheck, expiry_ms, not_decided
from riverlog_lobby.settings import LobbySettings
from riverlog_runtime.crypto.tokens import GRACE_MS, Claims, TokenSigner
from riverlog_runtime.postgres.database import Connection
from riverlog_runtime.process.clock import now_ms

MAX_SESSIONS = 100
LAPSE = timedelta(days=90)
LISTED_AFTER_EXPIRY_MS = GRACE_MS + 60_000
"""A gateway may still take an ended session's token for this long, its clock's lag included."""

_LISTED_AT_LEAST_MS = 5 * 60_000
"""An auditor's long read outlives its token, so even an expired session's end must be told."""


class Sessions:
    def __init__(self, restores: RestoreCheck, settings: LobbySettings) -> None:
        self._restores = restores
        self._signer = TokenSigner(settings.token_signing_keys)
        self._access_token_s = settings.access_token_s

    async def start(self, connection: Connection, era: Era, player: Player) -> Session:
        """The player's row must be new or locked. Past the limit, the stalest session ends."""
        await _refuse_if_suspended(connection, player.player_id)
        if not player.guest:
            if era.undecided:
                raise not_decided()
            cursor = await connection.execute(
                """
                SELECT session_id FROM sessions WHERE player_id = %s
                ORDER BY access_expires_ms DESC OFFSET %s
                """,
                (player.player_id, MAX_SESSIONS - 1),
            )
            await end_sessions(connection, [row[0] for row in await cursor.fetchall()])
        session_id, token, expires_ms = new_id(), secrets.token_urlsafe(32), self._expires_ms(era)
        row = (session_id, player.player_id, _hash_of(token), expires_ms, era.restore_id)
        await connection.execute(
            """
            INSERT INTO sessions
                (session_id, player_id, refresh_hash, access_expires_ms, restore_id, lapses_at)
            VALUES (%s, %s, %s, %s, %s, CASE WHEN NOT %s THEN now() + %s END)
            """,
            (*row, player.guest, LAPSE),
        )
        return self._session(player, session_id, token, expires_ms)

    async def refresh(self, token: str) -> Session:
        if not token:
            raise invalid("refresh_token", "The refresh token is missing.")
        async with self._restores.transaction() as (connection, era):
            expires_ms = self._expires_ms(era)
            # The lock makes a change of role or a suspension come wholly before or after.
            cursor = await connection.execute(
                f"""
                SELECT {PLAYER_COLUMNS} FROM players p JOIN sessions USING (player_id)
                WHERE refresh_hash = %s AND (p.password_hash IS NULL OR restore_id = %s)
                FOR SHARE OF p
                """,
                (_hash_of(token), era.restore_id),
            )
            player = await cursor.fetchone()
            if era.undecided and player and not Player(*player).guest:
                raise not_decided()
            cursor = await connection.execute(
                """
                UPDATE sessions SET
                    access_expires_ms = greatest(access_expires_ms, %s),
                    lapses_at = CASE WHEN NOT %s THEN now() + %s END
                WHERE refresh_hash = %s AND (lapses_at IS NULL OR lapses_at > now())
                RETURNING session_id
                """,
                (expires_ms, not player or Player(*player).guest, LAPSE, _hash_of(token)),
            )
            renewed = await cursor.fetchone()
            if player is None or renewed is None:
                message = "The refresh token was not issued here, or its session has ended."
                raise Refusal(errors_pb2.REASON_TOKEN_INVALID, message, field="refresh_token")
            await _refuse_if_suspended(connection, player[0])
        return self._session(Player(*player), renewed[0], token, expires_ms)

    def _expires_ms(self, era: Era) -> int:
        return max(expiry_ms(self._access_token_s), era.old_tokens_expire_ms + 1000)

    def _session(self, player: Player, session_id: str, token: str, expires_ms: int) -> Session:
        claims = Claims(player.player_id, player.role, session_id, expires_ms, player.guest)
        return Session(
            account=player.account(),
            access_token=self._signer.sign(claims),
            access_expires_ms=expires_ms,
            refresh_token=token,
        )


async def let_sessions_lapse(connection: Connection, era: Era, player_id: str) -> None:
    """For a guest who has registered, and so has another key to the wallet."""
    await connection.execute(
        "UPDATE sessions SET lapses_at = now() + %s, restore_id = %s WHERE player_id = %s",
        (LAPSE, era.restore_id, player_id),
    )


async def end_sessions(connection: Connection, session_ids: list[str], until_ms: int = 0) -> None:
    """`until_ms` is for sessions that may have tokens of which the database does not know."""
    if not session_ids:
        return
    await connection.execute(
        """
        WITH ended AS (
            DELETE FROM sessions WHERE session_id = ANY(%s) RETURNING session_id, access_expires_ms
        ), counter AS (
            UPDATE ending_counter SET last_number = last_number + (SELECT count(*) FROM ended)
            RETURNING last_number
        )
        INSERT INTO ended_sessions (number, session_id, access_expires_ms)
        SELECT last_number + 1 - row_number() OVER (), session_id, greatest(access_expires_ms, %s)
        FROM ended, counter
        """,
        (session_ids, max(until_ms, now_ms() + _LISTED_AT_LEAST_MS)),
    )


async def end_sessions_of(connection: Connection, player_id: str, but: str = "") -> None:
    """The player's row must be locked, or a session could start unseen."""
    cursor = await connection.execute(
        "SELECT session_id FROM sessions WHERE player_id = %s AND session_id <> %s",
        (player_id, but),
    )
    await end_sessions(connection, [row[0] for row in await cursor.fetchall()])


async def recall_tokens_of(connection: Connection, player_id: str) -> None:
    """Void the access tokens and keep the refresh tokens, a guest's only key to the wallet.

    Each session goes on under a new id. The player's row must be locked.
    """
    cursor = await connection.execute(
        """
        SELECT session_id, refresh_hash, lapses_at, restore_id FROM sessions
        WHERE player_id = %s FOR UPDATE
        """,
        (player_id,),
    )
    sessions = await cursor.fetchall()
    await end_sessions(connection, [session_id for session_id, *_ in sessions])
    await cursor.executemany(
        """
        INSERT INTO sessions
            (session_id, player_id, access_expires_ms, refresh_hash, lapses_at, restore_id)
        VALUES (%s, %s, 0, %s, %s, %s)
        """,
        [(new_id(), player_id, *kept) for _, *kept in sessions],
    )


async def _refuse_if_suspended(connection: Connection, player_id: str) -> None:
    query = "SELECT FROM players WHERE player_id = %s AND suspended"
    if (await connection.execute(query, (player_id,))).rowcount:
        raise Refusal(errors_pb2.REASON_SUSPENDED, "An operator has suspended this account.")


def _hash_of(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
