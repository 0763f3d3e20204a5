"""Lists and reports: statements, findings, looks, the shuffle and the flow of chips."""

import typer

from riverlog.fairness.bias import MIN_CARDS
from riverlog.v1 import audit_pb2
from riverlog.v1.audit_pb2_grpc import AuditServiceStub
from riverlog_cli.commands.audit.filters import Player, TableId, hand_filter
from riverlog_cli.connection.calls import Calls, Gateway
from riverlog_cli.connection.staff import signed_in
from riverlog_cli.errors import FAULT_FOUND
from riverlog_cli.terminal.cases import OnlyStatus, print_cases
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    From,
    Json,
    Limit,
    OnlyPlayer,
    Page,
    PlayerId,
    To,
    Token,
)
from riverlog_cli.terminal.output import counted, print_json, print_rows, say, when, who
from riverlog_cli.terminal.statements import print_statement

_HANDS_LISTED = 3


def statement(
    player_id: PlayerId,
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Show a player's ledger entries and who made them, newest first."""
    with signed_in("auditor", data_dir, address, token) as channel:
        print_statement(channel, Calls(channel).player_id(player_id), limit, page, as_json)


def findings(
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List what the service's own continuous verification has found."""
    request = audit_pb2.ListFindingsRequest(page_size=limit, page_token=page)
    with signed_in("auditor", data_dir, address, token) as channel:
        found = AuditServiceStub(channel).ListFindings(request)
    if as_json:
        listed = [{"table": f.table_id, "seq": f.seq, "reason": f.reason} for f in found.findings]
        print_json({"findings": listed, "next_page_token": found.next_page_token})
    else:
        rows = ((f.table_id, f.seq, f.reason) for f in found.findings)
        print_rows(("Table", "Seq", "Reason"), rows, found.next_page_token)
    raise typer.Exit(FAULT_FOUND if found.findings else 0)


def looks(
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List who has looked at hidden cards, newest first."""
    request = audit_pb2.ListLooksRequest(page_size=limit, page_token=page)
    with signed_in("auditor", data_dir, address, token) as channel:
        found = AuditServiceStub(channel).ListLooks(request)
    if as_json:
        return print_json(found)
    rows = ((when(k.time_ms), who(k.auditor), k.method, k.request) for k in found.looks)
    return print_rows(("Time (UTC)", "Auditor", "Call", "Request"), rows, found.next_page_token)


def shuffle(
    player: Player = "",
    table: TableId = "",
    from_ms: From = 0,
    to_ms: To = 0,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Test the dealt cards for bias, position by position."""
    request = audit_pb2.TestShuffleRequest(filter=hand_filter(player, table, from_ms, to_ms))
    with signed_in("auditor", data_dir, address, token) as channel:
        report = AuditServiceStub(channel).TestShuffle(request)
    if as_json:
        print_json(report)
    elif not report.positions:
        say(f"The test needs {MIN_CARDS} hands, and {report.hands:,} fit.")
    else:
        rows = (
            (t.position, t.cards, f"{t.chi_square:.1f}", f"{t.p_value:.3g}", t.most_frequent)
            for t in report.positions
        )
        print_rows(("Position", "Cards", "Chi-square", "p", "Most frequent"), rows)
        verdict, style = ("biased", "bold red") if report.biased else ("no bias found", "green")
        say(
            f"{counted(report.hands, 'hand')}: {verdict} (p = {report.p_value:.3g} over all).",
            style,
        )
    raise typer.Exit(FAULT_FOUND if report.biased else 0)


def flows(
    player: Player = "",
    table: TableId = "",
    from_ms: From = 0,
    to_ms: To = 0,
    limit: Limit = 10,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Rank pairs of players by one-way flow of chips: a lead on dumping, not a proof."""
    wanted = hand_filter(player, table, from_ms, to_ms)
    with signed_in("auditor", data_dir, address, token) as channel:
        report = AuditServiceStub(channel).RankFlows(
            audit_pb2.RankFlowsRequest(filter=wanted, pairs=limit)
        )
    if as_json:
        return print_json(report)
    rows = (
        (
            who(flow.giver),
            who(flow.taker),
            flow.one_way,
            flow.given,
            flow.returned,
            flow.hands,
            " ".join(hand.hand_id for hand in flow.largest[:_HANDS_LISTED]),
        )
        for flow in report.flows
    )
    return print_rows(("From", "To", "One way", "Given", "Back", "Hands", "Largest"), rows)


def cases(
    status: OnlyStatus = None,
    player: OnlyPlayer = "",
    limit: Limit = 20,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List the signs of collusion, strongest first: leads, and no proofs."""
    print_cases(Gateway(data_dir, address, token, "auditor"), status, player, limit, page, as_json)
