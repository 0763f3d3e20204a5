"""Reported chat, and muting."""

from typing import Annotated

import typer

from riverlog_cli.connection.calls import Gateway
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    Json,
    Limit,
    Page,
    PlayerId,
    Token,
    Why,
    duration_s,
)
from riverlog_cli.terminal.output import (
    done,
    print_json,
    print_rows,
    say,
    when,
    who,
)


def chat_reports(
    closed: Annotated[
        bool, typer.Option("--closed", help="The closed ones, newest first.")
    ] = False,
    limit: Limit = 20,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List the reported chat, oldest first, each with the lines around it."""
    found = Gateway(data_dir, address, token).call(
        "Support.ListChatReports", closed=closed, page_size=limit, page_token=page
    )
    if as_json:
        print_json(found)
        return
    for report in found.reports:
        table_id = report.lines[0].table_id
        say(
            f"Report {report.report_id}, by {who(report.reporter)} at table {table_id}: "
            f"{report.why}",
            "bold",
        )
        rows = (
            (
                ">" * (place == report.reported_line),
                when(line.time_ms),
                f"{line.name} ({line.player_id})",
                line.text,
            )
            for place, line in enumerate(report.lines)
        )
        print_rows(("", "Time (UTC)", "Who", "Said"), rows)
        if report.outcome:
            say(f"Closed: {report.outcome}")
    if found.next_page_token:
        say(f"There are more: add --page {found.next_page_token}")
    if not found.reports:
        say("None.")


def close_report(
    report_id: Annotated[int, typer.Argument(metavar="REPORT", min=1)],
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Take a report of chat out of the queue."""
    Gateway(data_dir, address, token).call("Support.CloseChatReport", report_id=report_id, why=why)
    done(f"Report {report_id} is closed.", as_json)


def mute(
    player_id: PlayerId,
    seconds: Annotated[
        int,
        typer.Option("--for", metavar="TIME", parser=duration_s, help="Such as 30m, 12h or 7d."),
    ],
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Keep a player from chatting for a time."""
    muted = Gateway(data_dir, address, token).call(
        "Support.MuteChat", player_id=player_id, minutes=-(-seconds // 60), why=why
    )
    done(
        f"{player_id} is muted until {when(muted.until_ms)} UTC.", as_json, until_ms=muted.until_ms
    )


def unmute(
    player_id: PlayerId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Let a muted player chat again."""
    Gateway(data_dir, address, token).call("Support.MuteChat", player_id=player_id, why=why)
    done(f"{player_id} can chat again.", as_json)
