"""The house's report, shares of the rake, and a player's results."""

import sys
from typing import Annotated, Any

import typer

from riverlog_cli.connection.calls import Gateway
from riverlog_cli.errors import CannotRun
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    From,
    Json,
    OnlyPlayer,
    PlayerId,
    To,
    Token,
)
from riverlog_cli.terminal.output import (
    counted,
    print_json,
    print_rows,
    say,
    who,
)

_TIME = "ISO 8601, in the report's time zone unless it says otherwise."
_SHARES_PER_PAGE = 10_000

FromTime = Annotated[str, typer.Option("--from", metavar="TIME", help=f"The start: {_TIME}")]
ToTime = Annotated[
    str, typer.Option("--to", metavar="TIME", help="The end, which is not included.")
]
Zone = Annotated[
    str, typer.Option(metavar="ZONE", help="Such as Asia/Ho_Chi_Minh.", show_default="the room's")
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")]


def report(
    from_time: FromTime = "",
    to_time: ToTime = "",
    time_zone: Zone = "",
    as_csv: Csv = False,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Report hands, players, rake, payments and what players are owed, by day, room and stake."""
    period = _period(from_time, to_time, time_zone, as_csv and as_json)
    found = Gateway(data_dir, address, token).call("Report.GetReport", period=period, csv=as_csv)
    if as_csv:
        sys.stdout.buffer.write(found.csv.encode())
    elif as_json:
        print_json(_without_csv(found))
    else:
        say(f"Days are in {found.time_zone}. Amounts are in WIN.")
        play = (
            (d.day, s.room_id, s.stake, s.hands, s.players, s.rake)
            for d in found.days
            for s in d.stakes
        )
        if found.hands:
            print_rows(("Day", "Room", "Stake", "Hands", "Players", "Rake"), play)
            say("")
        headings = (
            "Day",
            "Hands",
            "Players",
            "Rake",
            "Deposits",
            "Withdrawals",
            "Grants",
            "Collected",
            "Owed",
        )
        print_rows(headings, [*((d.day, *_sums(d)) for d in found.days), ("Total", *_sums(found))])
        say(
            f"Players were owed {found.owed_before:,} at the start. Rake not collected: "
            f"{found.rake_uncollected:,}."
        )
        _show_tournaments(found)


def rake_shares(
    from_time: FromTime = "",
    to_time: ToTime = "",
    time_zone: Zone = "",
    player_id: OnlyPlayer = "",
    as_csv: Csv = False,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List every player's share of the rake, largest first, for loyalty schemes."""
    period = _period(from_time, to_time, time_zone, as_csv and as_json)
    fields = {
        "period": period,
        "player_id": player_id,
        "csv": as_csv,
        "page_size": _SHARES_PER_PAGE,
    }
    with Gateway(data_dir, address, token).open() as calls:
        pages = [calls.call("Report.ListRakeShares", **fields)]
        while next_page := pages[-1].next_page_token:
            pages.append(calls.call("Report.ListRakeShares", **fields, page_token=next_page))
    shares = [share for page in pages for share in page.shares]
    if as_csv:
        sys.stdout.buffer.writelines(page.csv.encode() for page in pages)
    elif as_json:
        print_json({"rake": pages[0].rake, "time_zone": pages[0].time_zone, "shares": shares})
    else:
        print_rows(("Player", "Hands", "Rake"), ((who(s.player), s.hands, s.rake) for s in shares))
        say(f"{pages[0].rake:,} WIN in all.")


def results(
    player_id: PlayerId,
    from_ms: From = 0,
    to_ms: To = 0,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Show a player's hands, net result, share of the rake, VPIP, PFR and tournaments."""
    with Gateway(data_dir, address, token).open() as calls:
        wanted = {"player_id": calls.player_id(player_id), "from_ms": from_ms, "to_ms": to_ms}
        found = calls.call("Report.GetResults", filter=wanted)
    if as_json:
        return print_json(found)
    vpip, pfr = (count / max(found.hands, 1) for count in (found.vpip_hands, found.pfr_hands))
    say(
        f"{counted(found.hands, 'hand')}: net {found.net:+,} WIN, rake {found.rake:,}, "
        f"VPIP {vpip:.0%}, PFR {pfr:.0%}."
    )
    if found.tournament_entries or found.tournament_costs or found.tournament_prizes:
        say(
            f"Tournaments: entered {counted(found.tournament_entries, 'time')} for "
            f"{found.tournament_costs:,} WIN, and won {found.tournament_prizes:,}."
        )
    return None


def _show_tournaments(found: Any) -> None:
    days = [(day.day, *sums) for day in found.days if any(sums := _tournament_sums(day))]
    if days:
        say("")
        headings = ("Day", "Tournament fees (in the rake)", "Guarantees", "House funding")
        print_rows(headings, [*days, ("Total", *_tournament_sums(found))])
    if days or found.in_prize_pools or found.house_balance:
        say(
            f"Of what is owed at the end, {found.in_prize_pools:,} are in prize pools. "
            f"The house has {found.house_balance:,} for guarantees."
        )


def _tournament_sums(of: Any) -> tuple[int, ...]:
    return (of.tournament_fees, of.guarantees, of.house_funding)


def _period(from_time: str, to_time: str, time_zone: str, two_formats: bool) -> dict[str, str]:
    if two_formats:
        raise CannotRun("Give --csv or --json, and not both.")
    return {"from_time": from_time, "to_time": to_time, "time_zone": time_zone}


def _without_csv(found: Any) -> dict[str, Any]:
    return {f.name: getattr(found, f.name) for f in found.DESCRIPTOR.fields if f.name != "csv"}


def _sums(of: Any) -> tuple[int, ...]:
    payments = (of.deposits, of.withdrawals, of.grants, of.rake_collected)
    return (of.hands, of.players, of.rake, *payments, of.owed_to_players)
