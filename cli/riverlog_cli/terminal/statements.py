"""A player's statement, as staff see it."""

import grpc

from riverlog.v1 import account_pb2, wallet_pb2
from riverlog.v1.account_pb2_grpc import AccountServiceStub
from riverlog.v1.wallet_pb2_grpc import WalletServiceStub
from riverlog_cli.terminal.output import print_json, print_rows, when, who

_HEADINGS = ("Time (UTC)", "Kind", "Available", "At tables", "Reference", "By")


def print_statement(
    channel: grpc.Channel,
    player_id: str,
    limit: int,
    page: str,
    as_json: bool,
    *,
    paged: bool = True,
) -> None:
    request = wallet_pb2.GetStatementRequest(player_id=player_id, page_size=limit, page_token=page)
    found = WalletServiceStub(channel).GetStatement(request)
    if as_json:
        return print_json(found)
    actors = account_pb2.GetProfilesRequest(player_ids={entry.actor for entry in found.entries})
    names = {p.player_id: who(p) for p in AccountServiceStub(channel).GetProfiles(actors).profiles}
    rows = (
        (
            when(entry.time_ms),
            wallet_pb2.TransactionKind.Name(entry.kind).removeprefix("TRANSACTION_KIND_").lower(),
            entry.available_change,
            entry.at_tables_change,
            entry.reference,
            names.get(entry.actor, entry.actor),
        )
        for entry in found.entries
    )
    return print_rows(_HEADINGS, rows, found.next_page_token * paged)
