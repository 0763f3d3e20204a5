"""The OpenID Connect provider: its keys, its ID tokens, and the code flow's last step."""

import asyncio
import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx
import jwt
import structlog

from riverlog.clock import Clock
from riverlog.errors import Refusal, unavailable
from riverlog.v1.account_pb2 import AuthorizationCode
from riverlog.v1.errors_pb2 import REASON_OUTSIDE_SIGN_IN_FAILED
from riverlog_lobby.settings import TRUSTED_URL, LobbySettings

log = structlog.get_logger()

MAX_SUBJECT = 255
FRESH_S = 300.0
KEPT_S = 3_600.0
"""For so long the last keys serve while the provider is down."""

_SPACING_S = 1.0
"""Between two fetches, or made-up key ids would have us flood the provider."""
_TIMEOUT_S = 2.5
_LEEWAY_S = 30
_ALGORITHMS = [
    "EdDSA",
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
]
_CAUSES = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.ImmatureSignatureError: "is dated in the future",
    jwt.InvalidAudienceError: "was issued for another client id",
    jwt.InvalidIssuerError: "is from another issuer",
    jwt.InvalidSignatureError: "has a wrong signature",
    jwt.InvalidAlgorithmError: "is not signed by a public-key algorithm",
    jwt.MissingRequiredClaimError: "lacks one of iss, sub, aud, exp and iat",
}


class Identity(NamedTuple):
    subject: str
    suggested_name: str


class _Published(NamedTuple):
    authorization_endpoint: str
    token_endpoint: str
    keys: list[dict[str, Any]]
    asked_s: float


def _refusal(cause: str) -> Refusal:
    return Refusal(REASON_OUTSIDE_SIGN_IN_FAILED, f"The ID token {cause}.", field="id_token")


def _down() -> Refusal:
    return unavailable("The sign-in provider")


class Provider:
    def __init__(self, settings: LobbySettings, clock: Clock) -> None:
        self.issuer, self.client_id = settings.oidc_issuer or "", settings.oidc_client_id or ""
        self._secret = settings.oidc_client_secret
        self._clock = clock
        self._http = httpx.AsyncClient(timeout=_TIMEOUT_S)
        self._published: _Published | None = None
        self._tried_s = float("-inf")
        self._turn = asyncio.Lock()

    async def close(self) -> None:
        await self._http.aclose()

    async def authorization_endpoint(self) -> str:
        return (await self._known()).authorization_endpoint

    async def redeem(self, code: AuthorizationCode) -> str:
        """The ID token that the code stands for."""
        form = {
            "grant_type": "authorization_code",
            "client_id": self.client_id,
            "code": code.code,
            "code_verifier": code.code_verifier,
            "redirect_uri": code.redirect_uri,
        }
        secret = self._secret and self._secret.get_secret_value()
        auth = (
            (quote(self.client_id, ""), quote(secret, "")) if secret else httpx.USE_CLIENT_DEFAULT
        )
        endpoint = (await self._known()).token_endpoint
        try:
            answer = await self._http.post(endpoint, data=form, auth=auth)
            body = (answer.raise_for_status() if answer.is_server_error else answer).json()
            if answer.is_success:
                return str(body["id_token"])
            message = f"The provider refused the code, with {str(body['error'])[:40]!a}."
        except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
            log.warning("the sign-in provider failed", error=repr(error))
            raise _down() from None
        raise Refusal(REASON_OUTSIDE_SIGN_IN_FAILED, message, field="code")

    async def identify(self, id_token: str, nonce: str) -> Identity:
        began_s = self._clock.monotonic_s()
        try:
            header = jwt.get_unverified_header(id_token)
            if header.get("alg") not in _ALGORITHMS:
                raise jwt.InvalidAlgorithmError
            # A key that we do not know may be newer than our copy.
            claims = self._claims(id_token, header, await self._known()) or self._claims(
                id_token, header, await self._fetched_since(began_s)
            )
        except (jwt.PyJWTError, ValueError, RecursionError) as error:
            causes = (cause for kind, cause in _CAUSES.items() if isinstance(error, kind))
            raise _refusal(next(causes, "is not a well-formed JWT")) from None
        if claims is None:
            raise _refusal("is not signed by any of the provider's keys")
        if nonce and claims.get("nonce") != nonce:
            raise _refusal("has another nonce")
        subject = claims["sub"]
        if not (0 < len(subject) <= MAX_SUBJECT and subject.isprintable()):
            raise _refusal(f"needs a subject of 1 to {MAX_SUBJECT} printable characters")
        return Identity(subject, str(claims.get("preferred_username") or ""))

    def _claims(
        self, id_token: str, header: dict[str, Any], published: _Published
    ) -> dict[str, Any] | None:
        """None if none of the keys signed it."""
        for key in published.keys:
            if header.get("kid") in (None, key.get("kid")) and key.get("use", "sig") == "sig":
                with suppress(jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
                    return jwt.decode(
                        id_token,
                        jwt.PyJWK(key, header["alg"]),
                        _ALGORITHMS,
                        {"require": ["iss", "sub", "aud", "exp", "iat"]},
                        audience=self.client_id,
                        issuer=self.issuer,
                        leeway=_LEEWAY_S,
                    )
        return None

    async def _known(self) -> _Published:
        now_s = self._clock.monotonic_s()
        if self._published and now_s - self._published.asked_s < FRESH_S:
            return self._published
        try:
            return await self._fetched_since(now_s)
        except Refusal:
            if self._published and now_s - self._published.asked_s < KEPT_S:
                return self._published
            raise

    async def _fetched_since(self, since_s: float) -> _Published:
        """Callers who wait together share one fetch, and its failure."""
        async with self._turn:
            if self._tried_s < since_s:
                await asyncio.sleep(max(0, self._tried_s + _SPACING_S - self._clock.monotonic_s()))
                self._tried_s = self._clock.monotonic_s()
                try:
                    self._published = await self._fetch(self._tried_s)
                except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
                    log.warning("the sign-in provider failed", error=repr(error))
        if self._published is None or self._published.asked_s < since_s:
            raise _down()
        return self._published

    async def _fetch(self, asked_s: float) -> _Published:
        found = await self._json(f"{self.issuer.rstrip('/')}/.well-known/openid-configuration")
        if found["issuer"] != self.issuer:
            raise ValueError(f"it calls itself {found['issuer']}, and RIVERLOG_OIDC_ISSUER differs")
        urls = [found[name] for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")]
        if not all(re.match(TRUSTED_URL, url) for url in urls):
            raise ValueError("it names an address that is not https")
        keys = [dict(key) for key in (await self._json(urls[2]))["keys"]]
        return _Published(urls[0], urls[1], keys, asked_s)

    async def _json(self, url: str) -> Any:
        return (await self._http.get(url)).raise_for_status().json()
