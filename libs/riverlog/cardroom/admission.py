"""Who may sit at a private table, and who may watch it."""

from riverlog.cardroom.own_view import seat_of
from riverlog.errors import Refusal
from riverlog.ids import check_invitation
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.view_pb2 import Hosting, TableView


def check_invited(hosting: Hosting, expected_hash: bytes, player_id: str, code: str) -> None:
    """For somebody who neither sits nor waits there."""
    if player_id != hosting.host_id:
        check_invitation(expected_hash, code)
        if player_id in hosting.barred_player_ids:
            raise _barred()


def check_may_watch(batch: TableBatch, player_id: str, code: str) -> None:
    table = batch.update.table
    if seat_of(table, player_id) is None and player_id not in table.waiting_list:
        check_invited(table.hosting, batch.invitation_hash, player_id, code)
    if refusal := why_shut_out(table, player_id):
        raise refusal


def why_shut_out(table: TableView, player_id: str) -> Refusal | None:
    """What ends a watch that has begun. A change of the code does not."""
    hosting = table.hosting
    if player_id == hosting.host_id or seat_of(table, player_id) is not None:
        return None
    if player_id in hosting.barred_player_ids:
        return _barred()
    if hosting.no_spectators:
        return Refusal(reasons.REASON_NO_SPECTATORS, "The host lets only the players watch.")
    return None


def _barred() -> Refusal:
    return Refusal(reasons.REASON_BARRED, "The host has barred you from this table.")
