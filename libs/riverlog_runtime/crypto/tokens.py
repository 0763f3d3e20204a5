"""Access tokens: short-lived EdDSA JWTs. The lobby signs them; the gateway has public keys."""

from typing import NamedTuple

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.account_pb2 import Role
from riverlog_runtime.crypto.keys import KeyRing

GRACE_MS = 3_600_000
"""For how long past its expiry a token is good for playing, while it cannot be renewed."""

_ALGORITHM = "EdDSA"
_AUDIENCE = "riverlog"


class Claims(NamedTuple):
    player_id: str
    role: Role.ValueType
    session_id: str
    expires_ms: int
    """A whole number of seconds, as a JWT holds it."""
    guest: bool = False
    needs_second_factor: bool = False


def public_ring(signing_ring: KeyRing) -> KeyRing:
    return KeyRing(
        {
            key_id: Ed25519PrivateKey.from_private_bytes(key).public_key().public_bytes_raw()
            for key_id, key in signing_ring.keys.items()
        }
    )


class TokenSigner:
    def __init__(self, ring: KeyRing) -> None:
        self._key_id = ring.current_id
        self._key = Ed25519PrivateKey.from_private_bytes(ring.keys[ring.current_id])

    def sign(self, claims: Claims) -> str:
        body = {
            "aud": _AUDIENCE,
            "sub": claims.player_id,
            "role": Role.Name(claims.role),
            "sid": claims.session_id,
            "exp": claims.expires_ms // 1000,
            "guest": claims.guest,
        }
        if claims.needs_second_factor:
            body["needs_second_factor"] = True
        return jwt.encode(body, self._key, _ALGORITHM, headers={"kid": self._key_id})


class TokenVerifier:
    def __init__(self, ring: KeyRing, clock: Clock) -> None:
        self._keys = {i: Ed25519PublicKey.from_public_bytes(key) for i, key in ring.keys.items()}
        self._clock = clock

    def verify(self, token: str, leeway_ms: int = 0) -> Claims:
        claims = self._read(token)
        if claims.expires_ms + leeway_ms <= self._clock.now_ms():
            message = "The access token has expired; refresh it."
            raise Refusal(errors_pb2.REASON_TOKEN_EXPIRED, message)
        return claims

    def _read(self, token: str) -> Claims:
        try:
            key = self._keys[jwt.get_unverified_header(token)["kid"]]
            # PyJWT would judge the expiry by the system's clock.
            body = jwt.decode(token, key, [_ALGORITHM], {"verify_exp": False}, audience=_AUDIENCE)
            role, guest = Role.Value(body["role"]), body.get("guest", False)
            expires_ms, needs = int(body["exp"]) * 1000, body.get("needs_second_factor", False)
            return Claims(body["sub"], role, body["sid"], expires_ms, guest, needs)
        except (jwt.InvalidTokenError, KeyError, TypeError, ValueError, RecursionError):
            message = "The access token is damaged, or was not issued here."
            raise Refusal(errors_pb2.REASON_TOKEN_INVALID, message) from None
