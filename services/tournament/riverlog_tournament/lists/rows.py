"""A tournament and its entries, as the lists hold them."""

from typing import NamedTuple

from riverlog.tournament.state import TournamentState
from riverlog.tournament.views import entry_of, listing_of
from riverlog.v1 import tournament_pb2 as pb


class ListingRow(NamedTuple):
    tournament_id: str
    seq: int
    starts_ms: int
    ended_ms: int
    status: int
    creator_id: str
    invitation_hash: bytes
    listing: bytes


class EntryRow(NamedTuple):
    entry_id: str
    seq: int
    entered_ms: int
    refunded: bool
    settled: bool
    tournament_id: str
    player_id: str
    entry: bytes


def listing_row(state: TournamentState) -> ListingRow | None:
    """None until its guarantee is held. A series that ends for want of one says so in the list."""
    announced, answer = state.announced, state.guarantee_answer
    if state.awaits_guarantee or (answer and not answer.held and not announced.predecessor_id):
        return None
    listing = listing_of(state)
    listing.plan.ClearField("levels")
    listing.plan.ClearField("prizes_bp")
    times = (state.plan.starts_ms or state.announced_ms, state.ended_ms)
    owners = (announced.creator_id, announced.invitation_hash)
    return ListingRow(
        state.id, state.seq, *times, listing.status, *owners, listing.SerializeToString()
    )


def entry_rows(state: TournamentState) -> list[EntryRow]:
    """Of the entries that have news."""
    return [
        EntryRow(
            entry.id,
            state.seq,
            entry.entered_ms,
            entry.status == pb.ENTRY_STATUS_REFUNDED,
            entry.final and entry.last_record not in state.records,
            state.id,
            entry.player_id,
            entry_of(state, entry).SerializeToString(),
        )
        for entry in map(state.entries.__getitem__, state.touched)
    ]
