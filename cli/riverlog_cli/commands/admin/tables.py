"""Pausing, voiding and closing."""

from typing import Annotated

import typer

from riverlog_cli.connection.calls import Gateway
from riverlog_cli.errors import FAULT_FOUND
from riverlog_cli.terminal.options import Address, DataDir, Json, Token, Why, plain_id
from riverlog_cli.terminal.output import counted, done, print_json, say

TableId = Annotated[str, typer.Argument(metavar="TABLE", callback=plain_id)]


def pause(
    table_id: TableId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Deal no more hands at a table after the one in play."""
    Gateway(data_dir, address, token).call(
        "Admin.SetPaused", table_id=table_id, paused=True, why=why
    )
    done(f"Table {table_id} starts no new hand.", as_json)


def resume(
    table_id: TableId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Deal again at a paused table."""
    Gateway(data_dir, address, token).call(
        "Admin.SetPaused", table_id=table_id, paused=False, why=why
    )
    done(f"Table {table_id} deals again.", as_json)


def void(
    hand_id: Annotated[str, typer.Argument(metavar="HAND", callback=plain_id)],
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Undo a hand that is in play, and give everybody their bets back."""
    Gateway(data_dir, address, token).call("Admin.VoidHand", hand_id=hand_id, why=why)
    done(f"Hand {hand_id} is void.", as_json)


def close(
    table_id: TableId,
    why: Why,
    at_once: Annotated[
        bool, typer.Option("--void", help="Void the hand in play, rather than let it end.")
    ] = False,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Pay everybody out and close a table."""
    gateway = Gateway(data_dir, address, token)
    gateway.call("Admin.CloseTable", table_id=table_id, void_hand=at_once, why=why)
    done(f"Table {table_id} closes{'' if at_once else ' when its hand has ended'}.", as_json)


def close_all(
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Void every open hand, pay everybody out and close all tables."""
    answer = Gateway(data_dir, address, token).call("Admin.CloseAllTables", why=why)
    failed = list(answer.failed_table_ids)
    if as_json:
        print_json({"ok": not failed, "closed": answer.closed, "failed_table_ids": failed})
    else:
        say(f"Closed {counted(answer.closed, 'table')}; the players are being paid.")
        if failed:
            say(
                f"These could not be reached; see the table service's log: {' '.join(failed)}",
                "red",
            )
    raise typer.Exit(FAULT_FOUND if failed else 0)
