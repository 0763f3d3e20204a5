"""Sessions: one refresh token each, stored as a hash, and any number of short-lived access tokens.

A refresh token is not replaced when it is used. It is a guest's only key to the wallet, and the
answer that carried its successor could be lost.
"""

import base64
import hashlib
import hmac
from datetime import timedelta

from riverlog.clock import Clock, Entropy
from riverlog.errors import Refusal, invalid
from riverlog.v1 import errors_pb2
from riverlog.v1.account_pb2 import Account, Session
from riverlog_lobby.accounts.players import Player, session_ended, signed_in
from riverlog_lobby.accounts.restore_check import Era, RestoreCheck, expiry_ms, not_decided
from riverlog_lobby.accounts.store import AccountConnection, AccountStore, NewSession, SessionHolder
from riverlog_lobby.ids import new_id
from riverlog_lobby.settings import LobbySettings
from riverlog_runtime.crypto.tokens import GRACE_MS, Claims, TokenSigner
from riverlog_runtime.rpc.callers import Caller

MAX_SESSIONS = 100
LAPSE = timedelta(days=90)
LISTED_AFTER_EXPIRY_MS = GRACE_MS + 60_000
"""A gateway may still take an ended session's token for this long, its clock's lag included."""

_REFRESH_TOKEN_BYTES = 32
_LISTED_AT_LEAST_MS = 5 * 60_000
"""An auditor's long read outlives its token, so even an expired session's end must be told."""


class Sessions:
    def __init__(
        self,
        store: AccountStore,
        restores: RestoreCheck,
        settings: LobbySettings,
        clock: Clock,
        entropy: Entropy,
    ) -> None:
        self._store = store
        self._restores = restores
        self._clock = clock
        self._entropy = entropy
        self._signer = TokenSigner(settings.token_signing_keys)
        self._access_token_s = settings.access_token_s
        self._address_key = settings.service_token.get_secret_value().encode()

    async def start(
        self, connection: AccountConnection, era: Era, player: Player, caller: Caller
    ) -> Session:
        """The player's row must be new or locked. Past the limit, the stalest session ends."""
        await _refuse_if_suspended(connection, player.player_id)
        if not player.guest:
            if era.undecided:
                raise not_decided()
            freshest_first = await connection.sessions_of(player.player_id)
            await self.end(connection, freshest_first[MAX_SESSIONS - 1 :])
        row, session = self.draw(era, player, await _needs_second_factor(connection, player))
        await connection.add_session(row)
        await self.note_addresses(connection, {player.player_id: caller.address})
        return session

    async def note_addresses(
        self, connection: AccountConnection, addresses: dict[str, str]
    ) -> None:
        """By player id. Only a keyed hash is stored, as a plain one could be reversed by trying."""
        hashes = {
            player_id: hmac.digest(self._address_key, f"address\n{address}".encode(), "sha256")[:16]
            for player_id, address in addresses.items()
            if address not in ("", "unknown")
        }
        if hashes:
            await connection.note_addresses(hashes)

    def draw(
        self, era: Era, player: Player, needs_second_factor: bool = False
    ) -> tuple[NewSession, Session]:
        """A session, which nobody may be given before its row has been committed."""
        session_id, expires_ms = new_id(self._entropy), self._expires_ms(era)
        token = base64.urlsafe_b64encode(self._entropy(_REFRESH_TOKEN_BYTES)).decode().rstrip("=")
        terms = (expires_ms, era.restore_id, _lapse_of(player))
        row = NewSession(session_id, player.player_id, _hash_of(token), *terms)
        return row, self._session(player, session_id, token, expires_ms, needs_second_factor)

    async def refresh(self, token: str, caller: Caller) -> Session:
        if not token:
            raise invalid("refresh_token", "The refresh token is missing.")
        refresh_hash = _hash_of(token)
        async with self._restores.transaction(self._store) as (connection, era):
            expires_ms = self._expires_ms(era)
            # The lock makes a change of role or a suspension come wholly before or after.
            holder = await connection.lock_holder(refresh_hash)
            player = _survivor(holder, era.restore_id, era.undecided) if holder else None
            if player is None:
                raise _unknown_refresh_token()
            session_id = await connection.renew_session(refresh_hash, expires_ms, _lapse_of(player))
            if session_id is None:
                raise _unknown_refresh_token()
            await _refuse_if_suspended(connection, player.player_id)
            await self.note_addresses(connection, {player.player_id: caller.address})
            needs = await _needs_second_factor(connection, player)
        return self._session(player, session_id, token, expires_ms, needs)

    async def find_caller(self, caller: Caller) -> Player:
        """Gateways learn of an ended session up to a second late, and this check never does."""
        if found := await self._store.find_holder(signed_in(caller), caller.session_id):
            holder, restore = found
            if player := _survivor(holder, restore.id, restore.undecided):
                return player
        raise session_ended()

    async def account_of(self, caller: Caller) -> Account:
        player = await self.find_caller(caller)
        account = player.account()
        if player.staff:
            async with self._store.connection() as connection:
                account.needs_second_factor = await _needs_second_factor(connection, player)
        return account

    async def sign_out(self, caller: Caller) -> None:
        signed_in(caller)
        async with self._restores.transaction(self._store) as (connection, _):
            await self.end(connection, [caller.session_id])

    async def end(
        self, connection: AccountConnection, session_ids: list[str], until_ms: int = 0
    ) -> None:
        """`until_ms` is for sessions that may have tokens of which the database does not know."""
        if session_ids:
            await connection.end_sessions(session_ids, max(until_ms, self.listed_until_ms()))

    async def end_all_of(
        self, connection: AccountConnection, player_id: str, but: str = ""
    ) -> None:
        """The player's row must be locked, or a session could start unseen."""
        await self.end(connection, [i for i in await connection.sessions_of(player_id) if i != but])

    def listed_until_ms(self) -> int:
        """Until when, at least, a session that ends now is on the list of ended ones."""
        return self._clock.now_ms() + _LISTED_AT_LEAST_MS

    def _expires_ms(self, era: Era) -> int:
        return max(expiry_ms(self._clock, self._access_token_s), era.old_tokens_expire_ms + 1000)

    def _session(
        self, player: Player, session_id: str, token: str, expires_ms: int, needs: bool
    ) -> Session:
        claims = Claims(player.player_id, player.role, session_id, expires_ms, player.guest, needs)
        account = player.account()
        account.needs_second_factor = needs
        return Session(
            account=account,
            access_token=self._signer.sign(claims),
            access_expires_ms=expires_ms,
            refresh_token=token,
        )


def _survivor(holder: SessionHolder, restore_id: str, undecided: bool) -> Player | None:
    """The session's player, unless a restore has ended it. No restore ends a guest's."""
    if holder.player.guest:
        return holder.player
    if holder.restore_id != restore_id:
        return None
    if undecided:
        raise not_decided()
    return holder.player


async def _needs_second_factor(connection: AccountConnection, player: Player) -> bool:
    """Setting one up ends every other session, so none that began without a code gains by it."""
    if not player.staff or player.second_factor:
        return False
    return not (await connection.room_facts()).play_money


def _lapse_of(player: Player) -> timedelta | None:
    return None if player.guest else LAPSE


def _unknown_refresh_token() -> Refusal:
    message = "The refresh token was not issued here, or its session has ended."
    return Refusal(errors_pb2.REASON_TOKEN_INVALID, message, field="refresh_token")


async def _refuse_if_suspended(connection: AccountConnection, player_id: str) -> None:
    if await connection.is_suspended(player_id):
        raise Refusal(errors_pb2.REASON_SUSPENDED, "Staff have suspended this account.")


def _hash_of(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
