"""Entries and their money: holds, withdrawals, and the records for the wallet."""

from itertools import takewhile

from riverlog.cardroom.evolve.checks import require
from riverlog.tournament.evolve.course import give_chips
from riverlog.tournament.state import Entry, Player, Receipt, TournamentState
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.tournament_events_pb2 import MoneyMoved, TournamentEvent

RECEIPTS_PER_PLAYER = 32
MAX_PLAYERS_WITH_RECEIPTS = 50_000


def _keep_receipt(
    state: TournamentState, player_id: str, command_id: str, receipt: Receipt
) -> None:
    own = state.receipts[player_id] = state.receipts.pop(player_id, {})
    own[command_id] = receipt
    if len(own) > RECEIPTS_PER_PLAYER:
        del own[next(iter(own))]
    if len(state.receipts) > MAX_PLAYERS_WITH_RECEIPTS:
        del state.receipts[next(each for each in state.receipts if each not in state.asking)]


def _entry_requested(state: TournamentState, event: TournamentEvent) -> None:
    asked, entry_id = event.entry_requested, f"{state.id}-{event.seq}"
    state.holds[entry_id], state.asking[asked.player_id] = asked, None
    _keep_receipt(state, asked.player_id, asked.command_id, Receipt(event.time_ms, entry_id))


def _hold_answered(state: TournamentState, event: TournamentEvent) -> None:
    answer = event.hold_answered
    if state.awaits_guarantee:
        require(answer.hold_id == f"{state.id}-1", "the guarantee's hold has another id")
        state.guarantee_answer = answer
        state.pool_balance = state.guarantee_unused = state.plan.guarantee if answer.held else 0
        return
    asked = state.holds.pop(answer.hold_id)
    del state.asking[asked.player_id]
    state.receipts[asked.player_id][asked.command_id].answer = answer
    if answer.held and state.entry_open:
        entry = Entry(answer.hold_id, asked.player_id, event.time_ms, state.plan.starting_stack)
        player = state.players.setdefault(entry.player_id, Player())
        player.entry_id, player.entries = entry.id, player.entries + 1
        state.entries[entry.id], state.touched[entry.id] = entry, None
        state.counted += 1
        if state.started_ms:
            give_chips(state, entry, late=True)


def _entry_withdrawn(state: TournamentState, event: TournamentEvent) -> None:
    asked = event.entry_withdrawn
    state.players[asked.player_id].withdrawals += 1
    _keep_receipt(state, asked.player_id, asked.command_id, Receipt(event.time_ms))


def _refund(state: TournamentState, entry: Entry) -> None:
    require(entry.status == pb.ENTRY_STATUS_ENTERED, "an entry that had begun to play was refunded")
    entry.status, entry.final = pb.ENTRY_STATUS_REFUNDED, True
    player = state.players[entry.player_id]
    player.entry_id, player.entries = "", player.entries - 1
    state.counted -= 1
    state.touched[entry.id] = None


def _money_moved(state: TournamentState, event: TournamentEvent) -> None:
    record = event.money_moved
    require(record.ledger_number == state.ledger_number + 1, "the ledger numbers have a gap")
    require(record.amount > 0, "a record moves no WIN")
    state.ledger_number, state.records[record.ledger_number] = record.ledger_number, record
    if record.kind == MoneyMoved.KIND_ENTRY_TAKEN:
        state.pool_balance += record.amount
        return
    entry = state.entries.get(record.entry_id)
    if record.kind != MoneyMoved.KIND_ENTRY_REFUNDED:
        state.pool_balance -= record.amount
        require(state.pool_balance >= 0, "more was paid than the pool holds")
    elif entry is not None:  # One that was held too late never counted.
        _refund(state, entry)
    if record.kind == MoneyMoved.KIND_GUARANTEE_RETURNED:
        state.guarantee_unused -= record.amount
    if entry is not None:
        entry.last_record = record.ledger_number


def _records_applied(state: TournamentState, event: TournamentEvent) -> None:
    applied = event.records_applied.ledger_number
    require(applied in state.records, "the wallet applied a record that was not waiting")
    for number in list(takewhile(lambda number: number <= applied, state.records)):
        entry = state.entries.get(state.records.pop(number).entry_id)
        if entry is not None and entry.last_record == number:
            state.touched[entry.id] = None


EVOLVERS = {
    "entry_requested": _entry_requested,
    "hold_answered": _hold_answered,
    "entry_withdrawn": _entry_withdrawn,
    "money_moved": _money_moved,
    "records_applied": _records_applied,
}
