"""Pictures of a table at its fullest, fuller than any one real hand, and a way to show them."""

import time

from playwright.async_api import expect

from riverlog.v1 import game_pb2 as game
from riverlog.v1 import view_pb2 as view
from riverlog.v1.table_pb2 import PlayResponse

# The widest amount that is written in full, and the widest that is shortened.
WIDE, HUGE = 8_888_888, 88_888_888_888_888_888
NAMES = ("W" * 24, "Nguyễn Thị Diễm Quỳnh Ẩn", "An")
BOARD = ["Th", "Qs", "Td", "Kc", "Ah"]
HOLES = [rank + suit for suit in "cdhs" for rank in "23456789"]


def dealt(seats, amount):
    """Everybody is in the hand, and the viewer has seat 1."""
    update = view.Update(own=view.OwnView(seat=1, cards=["Tc", "Ts"]))
    table = update.table
    table.creator_id = "player-2"
    table.settings.MergeFrom(game.TableSettings(name="Scene", stake=1_000, seats=seats))
    table.settings.timing.turn_ms = 600_000
    table.hand.MergeFrom(view.HandView(number=1, button_seat=1, board=BOARD, total_pot=amount * 9))
    for number in range(1, seats + 1):
        table.seats.add(
            seat=number,
            player_id=f"player-{number}",
            name=NAMES[number % len(NAMES)],
            bot=number % 4 == 0,
            status=view.SEAT_STATUS_PLAYING,
            stack=amount,
            dealt_in=True,
        )
    return update


def betting(seats, amount=WIDE, *, pots=8, in_bank=False):
    """Every seat has a bet and a tag, and the last one's clock runs."""
    update, now_ms = dealt(seats, amount), int(time.time() * 1_000)
    hand = update.table.hand
    hand.turn.MergeFrom(view.Turn(id=1, seat=seats, bank_deadline_ms=now_ms + 900_000))
    hand.turn.deadline_ms = now_ms + (-1_000 if in_bank else 600_000)
    hand.pots.extend(view.PotView(amount=amount) for _ in range(pots))
    kinds = (game.ACTION_KIND_RAISE, game.ACTION_KIND_CHECK, game.ACTION_KIND_CALL)
    for seat in update.table.seats:
        seat.bet, seat.all_in = amount, seat.seat == 4
        seat.incoming = amount if seat.seat == 3 else 0
        update.happenings.add(acted={"seat": seat.seat, "kind": kinds[seat.seat % len(kinds)]})
    return update


def show_hands(update):
    for seat in update.table.seats:
        seat.shown_cards.extend(HOLES[seat.seat :: 11][:2] if seat.seat > 1 else ["Tc", "Ts"])


def audited(seats):
    """As an auditor's replay has it: no seat is the viewer's, and open cards lie beside bets."""
    update = betting(seats, HUGE, pots=4, in_bank=True)
    update.ClearField("own")
    show_hands(update)
    return update


def showdown(seats):
    """Every hand is shown, and all of them split the pot."""
    update = dealt(seats, WIDE)
    show_hands(update)
    update.table.hand.over = True
    pot = update.table.hand.results.add()
    for number in range(1, seats + 1):
        pot.winners.add(seat=number, amount=WIDE, rank=game.HAND_RANK_ROYAL_FLUSH, best_five=BOARD)
    return update


def omaha(scene):
    """Four cards each, and two runs that part after the flop."""

    def with_omaha(seats):
        update = scene(seats)
        hand = update.table.hand
        hand.hole_card_count, hand.run_twice = 4, True
        hand.second_board.extend([*BOARD[:3], "Js", "Qh"])
        for cards in (update.own.cards, *(seat.shown_cards for seat in update.table.seats)):
            cards.extend(["Ac", "Kd"] if cards else [])
        for pot in list(hand.results):
            hand.results.add(run=2, winners=pot.winners)
            pot.run = 1
        return update

    with_omaha.__name__ = f"Omaha {scene.__name__}"
    return with_omaha


def voided(seats):
    """A spectator sees every status that a seat can have, and a free seat."""
    update = dealt(seats, WIDE)
    update.ClearField("own")
    update.table.hand.over = update.table.hand.voided = True
    del update.table.seats[-1]
    for seat in update.table.seats:
        seat.status, seat.dealt_in = seat.seat, False
    return update


class Projector:
    """Stands between a page and its WebSocket, and puts scenes in place of a table's updates."""

    def __init__(self, page):
        self.page, self.shown = page, 0

    def connect(self, page_side):
        def down(data):
            response = PlayResponse.FromString(data)
            if response.updates:
                self.socket, self.table_id = page_side, response.updates[0].table_id
            if self.shown:
                response.ClearField("updates")
            page_side.send(response.SerializeToString())

        page_side.connect_to_server().on_message(down)

    async def show(self, scene):
        """A snapshot has no happenings, so they follow in an update of their own."""
        self.shown += 1
        scene.table_id, scene.time_ms = self.table_id, int(time.time() * 1_000)
        scene.table.settings.name = f"Scene {self.shown}"
        scene.first_seq = scene.last_seq = 1_000 * self.shown
        snapshot = view.Update(snapshot=True, first_seq=1, last_seq=scene.first_seq - 1)
        snapshot.table_id, snapshot.time_ms = scene.table_id, scene.time_ms
        snapshot.table.CopyFrom(scene.table)
        self.socket.send(PlayResponse(updates=[snapshot, scene]).SerializeToString())
        await expect(self.page.get_by_role("heading", name=f"Scene {self.shown}")).to_be_visible()
