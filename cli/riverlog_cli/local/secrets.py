"""A local stack's keys and passwords: made once, and kept in its folder for its owner only."""

import base64
import json
import secrets

from riverlog_cli.deployment.archive import ARCHIVER_PASSWORD
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder, write_private
from riverlog_cli.services import SERVICES

STAFF = ("operator", "auditor")
"""The accounts that `up` makes, each named as its role is."""

POSTGRES_PASSWORD = "postgres_password"
NATS_TOKEN = "nats_token"
# The other entries are settings, under their own names.
_KEY_RINGS = (
    "RIVERLOG_DECK_KEYS",
    "RIVERLOG_HOLE_CARD_KEYS",
    "RIVERLOG_TOKEN_SIGNING_KEYS",
    "RIVERLOG_CHECKPOINT_KEYS",
)


def staff_password(role: str) -> str:
    return f"{role}_password"


def staff_second_factor(role: str) -> str:
    return f"{role}_totp_secret"


def read_secrets(folder: DataFolder) -> dict[str, str]:
    try:
        found = json.loads(folder.secrets.read_bytes())
    except ValueError:
        found = None
    if not isinstance(found, dict) or not all(isinstance(text, str) for text in found.values()):
        raise CannotRun(f"{folder.secrets} is damaged: restore it from a backup.")
    return found


def generate_secrets() -> dict[str, str]:
    """A new set of every key and password that a card room has."""
    from riverlog_runtime.crypto.keys import KeyRing
    from riverlog_runtime.postgres.migrate import password_setting

    passwords = [
        *map(staff_password, STAFF),
        POSTGRES_PASSWORD,
        NATS_TOKEN,
        "RIVERLOG_SERVICE_TOKEN",
        ARCHIVER_PASSWORD,
    ]
    passwords += [password_setting(name) for name, s in SERVICES.items() if s.has_schema]
    rings = {name: KeyRing.generate().to_setting() for name in _KEY_RINGS}
    factors = {
        staff_second_factor(role): base64.b32encode(secrets.token_bytes(20)).decode()
        for role in STAFF
    }
    return {name: generate_password() for name in passwords} | factors | rings


def generate_password() -> str:
    """It begins with a letter, as NATS reads a setting that begins with a digit as a number."""
    return f"r{secrets.token_hex(24)}"


def ensure_secrets(folder: DataFolder) -> dict[str, str]:
    """Add what is missing, such as a newer service's password, and never change what is there."""
    if folder.postgres.exists() and not folder.secrets.exists():
        raise CannotRun(f"{folder.secrets} is missing, and the data beside it needs its keys.")
    kept = read_secrets(folder) if folder.secrets.exists() else {}
    complete = generate_secrets() | kept
    if complete != kept:
        write_private(folder.secrets, json.dumps(complete, indent=2), durable=True)
    return complete
