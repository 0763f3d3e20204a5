"""One-time codes for setting a password.

Whoever issues a code could use it too. So both steps end the account's sessions, and with real
money hold its WIN for long enough that the owner notices.
"""

import hashlib
from datetime import timedelta

from riverlog.clock import Entropy
from riverlog.errors import Refusal
from riverlog.v1.account_pb2 import ResetPasswordRequest, ResetPasswordResponse
from riverlog.v1.errors_pb2 import REASON_RESET_CODE_WRONG
from riverlog_lobby.accounts.passwords.hashing import (
    PasswordHashing,
    read_new_password,
    weak_password,
)
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore
from riverlog_lobby.accounts.restore_check import RestoreCheck, not_decided
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.ids import new_id

CODE_LASTS = timedelta(hours=24)
HOLD = timedelta(hours=24)

_LOOKALIKES = str.maketrans("018", "oib")
"""A code has none of these digits, so one who types them has misread a letter."""


def _hash_of(typed: str) -> bytes:
    plain = "".join(filter(str.isalnum, typed.lower())).translate(_LOOKALIKES)
    return hashlib.sha256(plain.encode()).digest()


class PasswordResets:
    def __init__(
        self,
        store: PasswordStore,
        restores: RestoreCheck,
        sessions: Sessions,
        hashing: PasswordHashing,
        entropy: Entropy,
    ) -> None:
        self._store = store
        self._restores = restores
        self._sessions = sessions
        self._hashing = hashing
        self._entropy = entropy

    async def issue(self, connection: PasswordConnection, player_id: str) -> tuple[str, int]:
        """The code, and when it expires. The player's row must be locked."""
        letters = new_id(self._entropy).upper()
        code = "-".join(letters[start : start + 4] for start in range(0, len(letters), 4))
        [(expires_ms,)] = await connection.fetch(
            """
            INSERT INTO reset_codes (player_id, code_hash, expires_at, restore_id)
            VALUES (%s, %s, now() + %s, %s)
            ON CONFLICT (player_id) DO UPDATE SET (code_hash, expires_at, restore_id)
                = (excluded.code_hash, excluded.expires_at, excluded.restore_id)
            RETURNING epoch_ms(expires_at)
            """,
            (player_id, _hash_of(code), CODE_LASTS, (await connection.latest_restore()).id),
        )
        await self._lock_out(connection, player_id)
        return code, expires_ms

    async def redeem(self, request: ResetPasswordRequest) -> ResetPasswordResponse:
        password, code_hash = (
            read_new_password(request.new_password, "new_password"),
            _hash_of(request.code),
        )
        found = await self._store.fetch(
            "SELECT player_id, name FROM reset_codes JOIN players USING (player_id) "
            "WHERE code_hash = %s",
            (code_hash,),
        )
        if not found:
            raise _wrong_code()
        [(player_id, name)] = found
        password_hash = await self._hashing.hash(password)
        strong = await self._hashing.is_strong(password, name)
        async with self._restores.transaction(self._store) as (connection, era):
            if era.undecided:
                raise not_decided()
            player = await connection.lock_player(player_id)
            if player is None or not await connection.fetch(
                "SELECT 1 FROM reset_codes WHERE code_hash = %s AND restore_id = %s "
                "AND expires_at > now()",
                (code_hash, era.restore_id),
            ):
                raise _wrong_code()
            if player.staff and not strong:
                raise weak_password("new_password")
            await connection.set_password(
                player._replace(password_hash=password_hash, strong_password=strong)
            )
            await self._lock_out(connection, player_id)
        return ResetPasswordResponse(name=player.name)

    async def _lock_out(self, connection: PasswordConnection, player_id: str) -> None:
        if not (await connection.room_facts()).play_money:
            statement = "UPDATE players SET held_until = now() + %s WHERE player_id = %s"
            await connection.fetch(statement, (HOLD, player_id))
        await self._sessions.end_all_of(connection, player_id)


def _wrong_code() -> Refusal:
    message = "The code is wrong, has been used, or is past its time; ask staff for a new one."
    return Refusal(REASON_RESET_CODE_WRONG, message, field="code")
