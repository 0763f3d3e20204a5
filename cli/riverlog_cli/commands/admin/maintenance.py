"""`riverlog admin maintenance`: stopping all play for a while, with every seat kept."""

import time
from typing import Annotated, Any

import typer

from riverlog_cli.connection.calls import Gateway
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    Json,
    Token,
    Why,
    duration_s,
)
from riverlog_cli.terminal.output import (
    counted,
    done,
    print_json,
    say,
    when,
)

app = typer.Typer(help="Stop all play for a while, with every seat kept.", no_args_is_help=True)

_POLL_S = 1.0


def _duration(name: str, about: str) -> Any:
    return typer.Option(name, metavar="TIME", parser=duration_s, show_default=False, help=about)


@app.command()
def start(
    why: Why,
    message: Annotated[str, typer.Option(help="What players are told.")] = "",
    notice_s: Annotated[int, _duration("--in", "Start after this long, such as 10m.")] = 0,
    expected_s: Annotated[int, _duration("--for", "Tell players to expect this long.")] = 0,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Announce maintenance. From its start nobody sits down, and no new hand is dealt."""
    fields = {"message": message, "notice_s": notice_s, "expected_s": expected_s}
    announced = (
        Gateway(data_dir, address, token)
        .call("Maintenance.StartMaintenance", **fields, why=why)
        .maintenance
    )
    done(f"Maintenance starts at {when(announced.starts_ms)} UTC.", as_json, maintenance=announced)


@app.command()
def status(
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait until the last hand has ended.")
    ] = False,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Say whether there is maintenance, and how many hands are still in play."""
    with Gateway(data_dir, address, token).open() as calls:
        while True:
            announced = calls.call("Maintenance.GetMaintenance").maintenance
            counts = calls.call("Maintenance.CountHandsInPlay")
            begun = 0 < announced.starts_ms <= time.time() * 1000
            stopped = begun and not (counts.hands or counts.dealing)
            if stopped or not (wait and announced.starts_ms):
                break
            time.sleep(_POLL_S)
    if as_json:
        return print_json(
            {
                "maintenance": announced,
                "stopped": stopped,
                "tables": counts.tables,
                "hands": counts.hands,
                "dealing": counts.dealing,
            }
        )
    since = (
        f"Maintenance from {when(announced.starts_ms)} UTC"
        if announced.starts_ms
        else "No maintenance"
    )
    say(
        f"{since}: {counted(counts.tables, 'table')}, {counts.dealing:,} dealing, "
        f"{counted(counts.hands, 'hand')} in play."
    )
    return say("Play has stopped.", "green") if stopped else None


@app.command()
def end(
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Deal again, or call off what was announced."""
    Gateway(data_dir, address, token).call("Maintenance.EndMaintenance", why=why)
    done("Tables deal again within seconds.", as_json)
