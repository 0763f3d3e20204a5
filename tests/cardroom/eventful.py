"""One table at which everything has happened."""

import functools

from riverlog.internal.v1.dealer_pb2 import Ruling
from tests.cardroom.mixed import play_out
from tests.cardroom.room import with_a_broke_player


@functools.cache
def eventful_room():
    """Its log has every kind of event."""
    room, loser = with_a_broke_player(
        seats=3, private=True, options={"straddle": True, "run_twice": True}
    )
    room.send(loser, answer_top_up={"yes": True})
    room.send(loser, top_up={"amount": 1_000})
    room.deny()
    room.send(loser, top_up={"amount": 20_000})
    room.grant()
    room.send(8, join_waiting_list={})
    room.send(9, join_waiting_list={})
    room.send(9, leave_waiting_list={})
    room.send(1, seed={"commitment": room.view.next_commitment, "value": bytes(16)})
    room.send(2, set_auto_top_up={"to": 6_000})
    room.wait(3_000)
    room.send(2, sit_out={})
    room.restart_clocks()
    room.send(2, sit_in={})
    room.wait(20_000)
    room.check_or_call()
    room.recover()
    room.wait(3_000)
    room.rule(void_hand_id=room.view.hand.hand_id)
    room.grant()
    room.wait(3_000)
    while not room.events("cards_mucked"):
        room.check_or_call() if room.turn.id else room.wait(3_000)
        room.grant()
    room.send(room.events("cards_mucked")[0].seat, show_cards={"hand_id": room.view.hand.hand_id})
    room.next_hand()
    room.play_until_big_blind(3)
    room.send(3, top_up={"amount": 1})
    room.grant()
    room.send(3, leave={})
    room.next_hand()
    room.log += room.table.payouts_made(room.state.ledger_number, room.now)
    room.rule(maintenance=True)
    room.rule(maintenance=False)
    room.rule(stand_up_player_id="p1")
    room.wait(200_000)
    room.send(1, host={"pause": True})
    for seat in room.state.free_seats():
        room.sit(seat, player=f"late{seat}")
    for seat in room.view.seats:
        room.send(seat.player_id, set_straddle={"on": True})
        room.send(seat.player_id, set_run_twice={"on": True})
    room.send(seat.player_id, top_up={"amount": 1})
    room.grant()
    room.send(1, host={"pause": False})
    play_out(room, lambda actions: actions[-1])
    room.log += room.table.rule("p1", Ruling(invitation_hash=bytes(32)), room.now)
    room.rule(close_at_once=True)
    return room
