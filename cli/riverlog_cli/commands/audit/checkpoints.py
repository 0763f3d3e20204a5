"""What an auditor keeps away from the house: checkpoints and the public key, as text files."""

import base64
import binascii
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from google.protobuf.message import DecodeError

from riverlog.encoding import SAMPLE_BYTES, encoding_of
from riverlog.v1 import audit_pb2
from riverlog.v1.audit_pb2_grpc import AuditServiceStub
from riverlog.v1.evidence_pb2 import Checkpoint, SignedCheckpoint
from riverlog_cli.commands.audit.filters import MAX_INT64
from riverlog_cli.connection.staff import signed_in
from riverlog_cli.errors import CannotRun
from riverlog_cli.terminal.options import Address, DataDir, Token
from riverlog_runtime.crypto.keys import KeyRing

MAX_LINE_CHARACTERS = 1_000_000


def checkpoints(
    after: Annotated[
        int, typer.Option(min=0, max=MAX_INT64, help="Only those after this number.")
    ] = 0,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
) -> None:
    """Have the chains' heads signed now, and print all checkpoints, one JSON object a line."""
    request = audit_pb2.ReadCheckpointsRequest(after_number=after)
    with signed_in("auditor", data_dir, address, token) as channel:
        for answer in AuditServiceStub(channel).ReadCheckpoints(request):
            signed = answer.checkpoint
            try:
                checkpoint = Checkpoint.FromString(signed.body)
            except DecodeError:
                checkpoint = Checkpoint()  # It is kept all the same, and `verify` finds it.
            line = {
                "number": checkpoint.number,
                "time_ms": checkpoint.time_ms,
                "key_id": signed.key_id,
                "body": base64.b64encode(signed.body).decode(),
                "signature": base64.b64encode(signed.signature).decode(),
            }
            print(json.dumps(line))


def public_key(address: Address = None, token: Token = None, data_dir: DataDir = None) -> None:
    """Print the public keys that checkpoints are signed with, one a line."""
    with signed_in("auditor", data_dir, address, token) as channel:
        keys = AuditServiceStub(channel).GetPublicKeys(audit_pb2.GetPublicKeysRequest()).public_keys
    for key_id in sorted(keys):
        print(KeyRing({key_id: keys[key_id]}).to_setting())


def read_checkpoints(path: Path) -> Iterator[SignedCheckpoint]:
    for number, line in _lines(path, "checkpoint"):
        try:
            fields = json.loads(line)
            yield SignedCheckpoint(
                key_id=fields["key_id"],
                body=base64.b64decode(fields["body"], validate=True),
                signature=base64.b64decode(fields["signature"], validate=True),
            )
        except (ValueError, TypeError, KeyError, RecursionError, binascii.Error):
            message = f"{path}, line {number}: not a line that `riverlog audit checkpoints` prints."
            raise CannotRun(message) from None


def read_public_keys(path: Path) -> dict[str, bytes]:
    keys: dict[str, bytes] = {}
    for number, line in _lines(path, "key"):
        try:
            keys |= KeyRing.parse(line).keys
        except ValueError:
            message = f"{path}, line {number}: not a line that `riverlog audit public-key` prints."
            raise CannotRun(message) from None
    return keys


def _lines(path: Path, what: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank or comments, however an editor or a shell has saved them."""
    with path.open("rb") as raw:
        try:
            text = io.TextIOWrapper(raw, encoding_of(raw.peek(SAMPLE_BYTES)), errors="replace")
        except UnicodeError as error:
            raise CannotRun(f"{path} cannot be read, as {error}.") from None
        number = found = 0
        while line := text.readline(MAX_LINE_CHARACTERS + 1):
            number += 1
            if len(line) > MAX_LINE_CHARACTERS:
                raise CannotRun(f"{path}, line {number}: over {MAX_LINE_CHARACTERS:,} characters.")
            # Files that were joined have a byte-order mark at each seam.
            if (line := line.replace("\ufeff", "").strip()) and not line.startswith("#"):
                found += 1
                yield number, line
    if not found:
        raise CannotRun(f"{path} holds no {what}.")
