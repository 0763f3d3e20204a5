"""Five players, of whom p3 tries to get hands without paying blinds for them."""

from tests.cardroom.room import Room


def leave_before_the_big_blind(room, hand):
    if not room.seat(3):
        room.sit(3, room.events("cashed_out")[-1].amount)
    elif hand.big_blind_seat == 2:
        room.send(3, leave={})


def leave_after_the_big_blind(room, hand):
    if not room.seat(3):
        room.sit(3, room.events("cashed_out")[-1].amount)
    elif hand.big_blind_seat == 3:
        room.send(3, leave={})


def sit_out_for_the_small_blind(room, hand):
    room.send(3, **{"sit_out" if hand.big_blind_seat == 3 else "sit_in": {}})


def played(dodge, hands=200):
    """`dodge` is called after each hand."""
    room = Room(dict.fromkeys(range(1, 6), 10_000), seats=5)
    for _ in range(hands):
        room.fold_hand()
        dodge(room, room.view.hand)
        room.wait(3_000)
    return room


def hands_and_blinds(room, seat):
    """The hands dealt to a seat, and the big blinds that it paid; a small blind is half of one."""
    hands = room.events("hand_started")
    dealt = sum(player.seat == seat for hand in hands for player in hand.players)
    paid = sum((h.big_blind_seat == seat) + (h.small_blind_seat == seat) / 2 for h in hands)
    return dealt, paid
