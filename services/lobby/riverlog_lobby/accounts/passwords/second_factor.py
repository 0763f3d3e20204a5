"""Time-based one-time passwords (RFC 6238) for staff. A code is good once."""

import base64
import hmac
from functools import partial

import pyotp

from riverlog.clock import Clock, Entropy
from riverlog.errors import Refusal, invalid
from riverlog.v1.errors_pb2 import REASON_SECOND_FACTOR_WRONG
from riverlog.v1.security_pb2 import BeginSecondFactorResponse
from riverlog_lobby.accounts.passwords.password_attempts import PasswordAttempts
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore
from riverlog_lobby.accounts.players import Player

_STEP_MS = 30_000
_SECRET_BYTES = 20


class SecondFactors:
    def __init__(
        self, store: PasswordStore, attempts: PasswordAttempts, clock: Clock, entropy: Entropy
    ) -> None:
        self._store = store
        self._attempts = attempts
        self._clock = clock
        self._entropy = entropy

    async def check(self, player: Player, code: str) -> None:
        """For one who has given the right password."""
        field = "second_factor_code"
        if not code.strip():
            message = "This account has a second factor; give the code from its authenticator app."
            raise Refusal(REASON_SECOND_FACTOR_WRONG, message, field=field)
        use = partial(self._use, player.player_id, code)
        if not await self._attempts.at_second_factor(player.player_id, use):
            raise _wrong_code(field)

    async def begin(self, player: Player) -> BeginSecondFactorResponse:
        secret = base64.b32encode(self._entropy(_SECRET_BYTES)).decode()
        statement = "UPDATE players SET new_totp_secret = %s WHERE player_id = %s"
        await self._store.fetch(statement, (secret, player.player_id))
        uri = pyotp.TOTP(secret).provisioning_uri(name=player.name, issuer_name="Riverlog")
        return BeginSecondFactorResponse(secret=secret, uri=uri)

    async def confirm(self, connection: PasswordConnection, player_id: str, code: str) -> None:
        """The player's row must be locked. A retry finds the secret in place already."""
        [(secret,)] = await connection.fetch(
            "SELECT coalesce(new_totp_secret, totp_secret) FROM players WHERE player_id = %s",
            (player_id,),
        )
        if secret is None:
            raise invalid("code", "No second factor has been begun for this account.")
        if (step := self._step_of(secret, code)) is None:
            raise _wrong_code("code")
        await connection.fetch(
            """
            UPDATE players SET totp_secret = new_totp_secret, new_totp_secret = NULL, totp_step = %s
            WHERE player_id = %s AND new_totp_secret IS NOT NULL
            """,
            (step, player_id),
        )

    async def _use(self, player_id: str, code: str) -> bool:
        query = "SELECT totp_secret FROM players WHERE player_id = %s"
        [(secret,)] = await self._store.fetch(query, (player_id,))
        if secret is None or (step := self._step_of(secret, code)) is None:
            return False
        used = await self._store.fetch(
            """
            UPDATE players SET totp_step = CASE WHEN totp_step IS NOT NULL THEN %(step)s END
            WHERE player_id = %(id)s AND coalesce(totp_step < %(step)s, true) RETURNING 1
            """,
            {"step": step, "id": player_id},
        )
        return bool(used)

    def _step_of(self, secret: str, code: str) -> int | None:
        """A phone's clock may be a step ahead or behind."""
        typed, now = "".join(code.split()).encode(), self._clock.now_ms() // _STEP_MS
        for step in (now + 1, now, now - 1):
            if hmac.compare_digest(pyotp.HOTP(secret).at(step).encode(), typed):
                return step
        return None


def _wrong_code(field: str) -> Refusal:
    message = "The code is wrong, or has been used; give the app's next one."
    return Refusal(REASON_SECOND_FACTOR_WRONG, message, field=field)
