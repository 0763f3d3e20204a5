"""Updates of the size that a real six-handed table sends. Only the turn changes."""

from bench.load.players import SEATS
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import view_pb2 as view

_ID = "a" * 16
_SEAT = view.SeatView(
    player_id=_ID,
    name="Guest 123456",
    bot=True,
    status=view.SEAT_STATUS_PLAYING,
    stack=50_000,
    bet=500,
    dealt_in=True,
    time_bank_ms=30_000,
    auto_top_up_to=5_000,
)
_TIME_MS = 1_800_000_000_000
_STILL = view.Update(
    time_ms=_TIME_MS,
    happenings=[
        view.Happening(seq=1, time_ms=_TIME_MS, acted=view.Happening.Acted(seat=1, paid=500))
    ],
    table=view.TableView(
        settings=game.TableSettings(name="n" * 80),
        creator_id=_ID,
        next_commitment=bytes(32),
        seats=[_SEAT] * SEATS,
        hand=view.HandView(
            hand_id=f"{_ID}-1",
            commitment=bytes(32),
            board=["As", "Kd", "7c"],
            turn=view.Turn(
                deadline_ms=_TIME_MS,
                bank_deadline_ms=_TIME_MS,
                actions=[
                    view.LegalAction(kind=game.ACTION_KIND_FOLD),
                    view.LegalAction(kind=game.ACTION_KIND_CALL, min_amount=500, max_amount=500),
                    view.LegalAction(kind=game.ACTION_KIND_RAISE, min_amount=1_000),
                ],
            ),
        ),
    ),
)
OWN_PARTS = {
    seat: view.Update(own=view.OwnView(seat=seat, cards=["2c", "2d"])).SerializeToString()
    for seat in range(1, SEATS + 1)
}


def draw(update: view.Update, table_id: str, seq: int) -> None:
    update.CopyFrom(_STILL)
    update.table_id, update.first_seq, update.last_seq = table_id, seq, seq
    turn = update.table.hand.turn
    turn.id, turn.seat = seq + 1, seq % SEATS + 1
