"""npm's `oidc-provider` on loopback, and a user who signs in to it."""

import base64
import hashlib
import json
import secrets
import subprocess
from pathlib import Path

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from riverlog_cli.local.ports import free_port

RETURN_TO = "https://site.invalid/back"
"""Never requested: the code is read from the redirect."""


class Provider:
    def __init__(self, secret=""):
        self._port, self._secret = free_port(), secret
        self.issuer = f"http://127.0.0.1:{self._port}"
        self.settings = {
            "oidc_issuer": self.issuer,
            "oidc_client_id": "riverlog",
            "oidc_client_secret": secret,
        }
        self.redirect_uris = [RETURN_TO]
        self._process = None
        self.new_key()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def new_key(self):
        """From the next start, it is the only one."""
        self._key, self._key_id = rsa.generate_private_key(65_537, 2_048), secrets.token_hex(4)

    def start(self):
        self.stop()
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self._key, as_dict=True)
        key.pop("key_ops")
        options = {
            "port": self._port,
            "keys": [{**key, "kid": self._key_id}],
            "redirectUris": self.redirect_uris,
            "secret": self._secret,
        }
        command = ["node", Path(__file__).with_suffix(".mjs"), json.dumps(options)]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert "listening\n" in self._process.stdout

    def stop(self):
        if self._process:
            with self._process as process:
                process.kill()
        self._process = None

    def code(self, login, client_id="riverlog", nonce="n"):
        """The fields of an `AuthorizationCode`."""
        verifier = secrets.token_urlsafe(32)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        query = {
            "response_type": "code",
            "scope": "openid profile",
            "client_id": client_id,
            "redirect_uri": RETURN_TO,
            "nonce": nonce,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        with httpx.Client(base_url=self.issuer, trust_env=False) as browser:
            form = browser.get("/auth", params=query).headers["location"]
            onward = browser.get(form, params={"login": login}).headers["location"]
            back = httpx.URL(browser.get(onward).headers["location"])
        return {"code": back.params["code"], "code_verifier": verifier, "redirect_uri": RETURN_TO}

    def id_token(self, login, client_id="riverlog"):
        form = {"grant_type": "authorization_code", "client_id": client_id}
        auth = (client_id, self._secret) if self._secret and client_id == "riverlog" else None
        form |= self.code(login, client_id)
        answer = httpx.post(f"{self.issuer}/token", data=form, auth=auth, trust_env=False)
        return answer.raise_for_status().json()["id_token"]

    def changed(self, id_token, **claims):
        """The token with other claims, signed with the provider's own key."""
        claims = jwt.decode(id_token, options={"verify_signature": False}) | claims
        return jwt.encode(claims, self._key, "RS256", {"kid": self._key_id})
