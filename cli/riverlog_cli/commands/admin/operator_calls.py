"""What the admin commands share."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from riverlog.v1 import admin_pb2
from riverlog.v1.admin_pb2_grpc import AdminServiceStub
from riverlog_cli.connection.staff import signed_in
from riverlog_cli.errors import CannotRun
from riverlog_cli.terminal.options import plain_id
from riverlog_cli.terminal.output import print_json, say

Why = Annotated[str, typer.Option(help="The reason, for the record.")]
PlayerId = Annotated[str, typer.Argument(metavar="PLAYER_ID", callback=plain_id)]
TableId = Annotated[str, typer.Argument(metavar="TABLE", callback=plain_id)]


class Gateway(NamedTuple):
    data_dir: Path | None
    address: str | None
    token: str | None

    def call(self, method: str, **fields: object) -> Any:
        try:
            request = getattr(admin_pb2, f"{method}Request")(**fields)
        except ValueError:
            raise CannotRun("The reason must be UTF-8.") from None
        with signed_in("operator", *self) as channel:
            return getattr(AdminServiceStub(channel), method)(request)


def done(sentence: str, as_json: bool, **facts: object) -> None:
    if as_json:
        print_json({"ok": True, **facts})
    else:
        say(sentence)
