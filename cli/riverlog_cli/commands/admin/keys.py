"""Rotating a key. The old ones stay in the ring, as old hands and checkpoints need them."""

import json
import os
from enum import StrEnum
from typing import Annotated

import typer

from riverlog_cli.connection.address import gateway_address
from riverlog_cli.connection.calls import Gateway
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder, write_private
from riverlog_cli.local.secrets import read_secrets
from riverlog_cli.terminal.options import Address, DataDir, Json, Token, Why
from riverlog_cli.terminal.output import done


class Ring(StrEnum):
    DECK = "deck"
    HOLE_CARD = "hole-card"
    TOKEN = "token"
    CHECKPOINT = "checkpoint"

    @property
    def setting(self) -> str:
        return f"RIVERLOG_{'TOKEN_SIGNING' if self is Ring.TOKEN else self.name}_KEYS"


def rotate_keys(
    ring: Annotated[
        Ring, typer.Argument(metavar="RING", help="deck, hole-card, token or checkpoint.")
    ],
    why: Why,
    promote: Annotated[
        bool, typer.Option("--promote", help="The second step: use the key that was added.")
    ] = False,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Make a new key.

    A local stack uses it from its next start. With --address, the ring is read from its setting and
    the new one is printed: roll that out, then run this again with --promote and roll out again.
    """
    from riverlog_runtime.crypto.keys import KeyRing
    from riverlog_runtime.crypto.tokens import public_ring

    folder = DataFolder(data_dir) if address is None else None
    if folder and promote:
        raise CannotRun("A local stack restarts as a whole, so it needs no --promote.")
    gateway = Gateway(data_dir, address, token)
    gateway_address(data_dir, address)
    keys = _read_ring(ring, read_secrets(folder) if folder else dict(os.environ))
    if promote and len(keys) < 2:
        raise CannotRun(f"{ring.setting} has one key only; add one first, without --promote.")
    if not promote:
        keys |= KeyRing.generate().keys
    newest, promoted = next(reversed(keys)), promote or folder is not None
    rotated = KeyRing({newest: keys[newest]} | keys if promoted else keys)
    gateway.call(
        "Admin.RecordKeyRotation", ring=ring.value, key_id=newest, promoted=promoted, why=why
    )
    settings = {ring.setting: rotated.to_setting()}
    if folder:
        secrets = json.dumps(read_secrets(folder) | settings, indent=2)
        write_private(folder.secrets, secrets, durable=True)
        return done(f"Key {newest} is used once `riverlog up` restarts.", as_json, key_id=newest)
    if ring is Ring.TOKEN:
        settings["RIVERLOG_TOKEN_PUBLIC_KEYS"] = public_ring(rotated).to_setting()
    if as_json:
        return done("", as_json, key_id=newest, settings=settings)
    return print(*(f"{name}={value}" for name, value in settings.items()), sep="\n")


def _read_ring(ring: Ring, settings: dict[str, str]) -> dict[str, bytes]:
    from riverlog_runtime.crypto.keys import KeyRing

    if not settings.get(ring.setting):
        raise CannotRun(f"Set {ring.setting} to the ring that is in use.")
    try:
        return KeyRing.parse(settings[ring.setting]).keys
    except ValueError as error:
        raise CannotRun(f"{ring.setting}: {error}") from None
