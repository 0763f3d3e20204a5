"""Finding hands, stepping through them, and exporting them."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from riverlog.v1 import audit_pb2, events_pb2, game_pb2, history_pb2, view_pb2
from riverlog.v1.audit_pb2_grpc import AuditServiceStub
from riverlog.v1.history_pb2_grpc import HistoryServiceStub
from riverlog_cli.commands.audit import filters
from riverlog_cli.commands.audit.filters import MAX_INT64, Player, TableId, TournamentId
from riverlog_cli.connection.staff import signed_in
from riverlog_cli.errors import CannotRun
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    From,
    Json,
    Limit,
    Page,
    To,
    Token,
    plain_id,
)
from riverlog_cli.terminal.output import print_json, print_rows, say, when, who

Pot = Annotated[
    int,
    typer.Option(
        min=0, max=MAX_INT64, show_default=False, help="In WIN, or in a tournament's chips."
    ),
]

_ORIGINS = {
    events_pb2.ORIGIN_ADVANCE: " (chosen in advance)",
    events_pb2.ORIGIN_TIME_OUT: " (by the table: time ran out)",
    events_pb2.ORIGIN_LEAVING: " (by the table: the player left)",
    events_pb2.ORIGIN_OPERATOR: " (by an operator)",
    events_pb2.ORIGIN_ABSENT: " (by the table: the player is absent)",
}


class Format(StrEnum):
    PHH = "phh"
    POKERSTARS = "pokerstars"
    OHH = "ohh"


def search(
    player: Player = "",
    table: TableId = "",
    tournament: TournamentId = "",
    from_ms: From = 0,
    to_ms: To = 0,
    min_pot: Pot = 0,
    max_pot: Pot = 0,
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Find finished hands, newest first."""
    wanted = filters.hand_filter(player, table, from_ms, to_ms)
    wanted.min_pot, wanted.max_pot, wanted.tournament_id = min_pot, max_pot, tournament
    request = history_pb2.SearchHandsRequest(filter=wanted, page_size=limit, page_token=page)
    with signed_in("auditor", data_dir, address, token) as channel:
        found = HistoryServiceStub(channel).SearchHands(request)
    if as_json:
        return print_json(found)
    rows = (
        (hand.hand_id, when(hand.ended_ms), hand.stake, hand.pot, _winners(hand))
        for hand in found.hands
    )
    headings = ("Hand", "Ended (UTC)", "Stake", "Pot", "Won by")
    if not any(hand.tournament_id for hand in found.hands):
        return print_rows(headings, rows, found.next_page_token)
    marked = ((*row, hand.tournament_id) for row, hand in zip(rows, found.hands, strict=True))
    return print_rows((*headings, "Tournament"), marked, found.next_page_token)


def show(
    hand_id: Annotated[str, typer.Argument(metavar="HAND", callback=plain_id)],
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Show one hand step by step, with all hole cards. The look is recorded."""
    with signed_in("auditor", data_dir, address, token) as channel:
        hand = HistoryServiceStub(channel).GetHand(history_pb2.GetHandRequest(hand_id=hand_id)).hand
    if as_json:
        return print_json(hand)
    summary, start = hand.summary, hand.steps[0]
    began_ms, table_name = start.happening.time_ms, start.table.settings.name
    say(f"Hand {hand_id} at {table_name}, stake {summary.stake:,}, {when(began_ms)} UTC", "bold")
    if summary.tournament_id:
        say(f"The amounts are chips of tournament {summary.tournament_id}, and not WIN.")
    cards = {hole.seat: " ".join(hole.cards) for hole in hand.hole_cards}
    players = (
        (player.seat, who(player.profile), cards.get(player.seat, ""), stack, player.net)
        for player, stack in zip(summary.players, hand.stacks, strict=True)
    )
    print_rows(("Seat", "Player", "Cards", "Stack", "Net"), players)
    print()
    steps = (_step_row(step, began_ms) for step in hand.steps)
    return print_rows(("Seq", "Time", "Seat", "What happened", "Stack", "Pot"), steps)


def table(
    table_id: Annotated[str, typer.Argument(metavar="TABLE", callback=plain_id)],
    seq: Annotated[
        int, typer.Option(min=0, max=MAX_INT64, help="After this event; 0 for the last.")
    ] = 0,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Show a table as it was after any event, rebuilt from its log."""
    request = audit_pb2.GetTableAtRequest(table_id=table_id, seq=seq)
    with signed_in("auditor", data_dir, address, token) as channel:
        update = AuditServiceStub(channel).GetTableAt(request).update
    if as_json:
        return print_json(update)
    view, hand = update.table, update.table.hand
    closed = ", closed" if view.closed else ""
    say(
        f"{view.settings.name} after event {update.last_seq}, {when(update.time_ms)} UTC{closed}",
        "bold",
    )
    if hand.hand_id:
        state = (
            "over" if hand.over else f"seat {hand.turn.seat} to act" if hand.turn.id else "dealing"
        )
        board = (
            " / ".join(" ".join(run) for run in (hand.board, hand.second_board) if run) or "none"
        )
        say(f"Hand {hand.hand_id}: board {board}, pot {hand.total_pot:,}, {state}")
    rows = (
        (seat.seat, f"{seat.name} ({seat.player_id})", _status(seat), seat.stack, seat.bet)
        for seat in view.seats
    )
    return print_rows(("Seat", "Player", "Status", "Stack", "Bet"), rows)


def export(
    file_format: Annotated[Format, typer.Option("--format", case_sensitive=False)],
    hand_id: Annotated[
        str, typer.Option("--hand", metavar="ID", callback=plain_id, help="Only this hand.")
    ] = "",
    player: Player = "",
    table: TableId = "",
    tournament: TournamentId = "",
    from_ms: From = 0,
    to_ms: To = 0,
    currency: Annotated[
        str,
        typer.Option(
            metavar="CODE", callback=plain_id, help="Such as USD, in place of the room's currency."
        ),
    ] = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
) -> None:
    """Write finished hands to standard output, with all hole cards. The look is recorded."""
    wanted = filters.hand_filter(player, table, from_ms, to_ms)
    wanted.hand_id, wanted.tournament_id = hand_id, tournament
    chosen = history_pb2.ExportFormat.Value(f"EXPORT_FORMAT_{file_format.name}")
    request = history_pb2.ExportHandsRequest(
        filter=wanted, format=chosen, currency=currency.upper()
    )
    written = 0
    with signed_in("auditor", data_dir, address, token) as channel:
        for piece in HistoryServiceStub(channel).ExportHands(request):
            written += sys.stdout.buffer.write(piece.text.encode())
        if table and not written:  # This call refuses a table that does not exist.
            AuditServiceStub(channel).GetTableAt(audit_pb2.GetTableAtRequest(table_id=table, seq=1))
    if hand_id and not written:
        raise CannotRun(f"No finished hand fits {hand_id}.")
    if not written:
        print("No finished hand fits.", file=sys.stderr)


def _winners(hand: history_pb2.HandSummary) -> str:
    return ", ".join(player.profile.name for player in hand.players if player.net > 0)


def _status(seat: view_pb2.SeatView) -> str:
    status = view_pb2.SeatStatus.Name(seat.status).removeprefix("SEAT_STATUS_")
    return "folded" if seat.folded else status.lower().replace("_", " ")


def _step_row(step: history_pb2.HandStep, began_ms: int) -> tuple[object, ...]:
    happening = step.happening
    number = getattr(getattr(happening, happening.WhichOneof("kind") or "dealt"), "seat", 0)
    stack = next((seat.stack for seat in step.table.seats if seat.seat == number), "")
    elapsed = f"+{(happening.time_ms - began_ms) / 1000:.1f} s"
    told = _told(happening) + _ORIGINS.get(step.origin, "")
    return happening.seq, elapsed, number or "", told, stack, step.table.hand.total_pot


def _told(happening: view_pb2.Happening) -> str:
    match happening.WhichOneof("kind"):
        case "dealt":
            dealt = happening.dealt
            return (
                f"Deal: button {dealt.seats[-1]}, "
                f"blinds {dealt.small_blind_seat} and {dealt.big_blind_seat}"
                + (f", straddle {dealt.straddle_seat}" if dealt.straddle_seat else "")
                + (f", antes of {dealt.antes:,} in all" if dealt.antes else "")
            )
        case "run_twice":
            return "The rest of the board is run twice"
        case "acted":
            acted = happening.acted
            words = {
                game_pb2.ACTION_KIND_FOLD: "folds",
                game_pb2.ACTION_KIND_CHECK: "checks",
                game_pb2.ACTION_KIND_CALL: f"calls {acted.paid:,}",
                game_pb2.ACTION_KIND_BET: f"bets {acted.to:,}",
                game_pb2.ACTION_KIND_RAISE: f"raises to {acted.to:,}",
            }
            return words[acted.kind] + (", all-in" if acted.all_in else "")
        case "returned":
            return f"takes back {happening.returned.amount:,}, uncalled"
        case "board":
            street = game_pb2.Street.Name(happening.board.street).removeprefix("STREET_")
            street += ", second run" if happening.board.second_run else ""
            return f"{street.capitalize()}: {' '.join(happening.board.cards)}"
        case "shown":
            return f"shows {' '.join(happening.shown.cards)}"
        case "mucked":
            return "mucks"
    return "; ".join(map(_awarded, happening.settled.pots))


def _awarded(pot: game_pb2.PotResult) -> str:
    shares = []
    for winner in pot.winners:
        rank = game_pb2.HandRank.Name(winner.rank).removeprefix("HAND_RANK_").replace("_", " ")
        how = f" with {rank.lower()}" if winner.rank else ""
        shares.append(f"seat {winner.seat} wins {winner.amount:,}{how}")
    run = f"run {pot.run}: " if pot.run else ""
    return run + ", ".join(shares) + (f", rake {pot.rake:,}" if pot.rake else "")
