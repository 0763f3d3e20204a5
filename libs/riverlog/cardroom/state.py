"""All that a table knows. It follows from the events alone, and holds no card that is not public.

Only `evolve` changes it. The fields are plain data or events, so a snapshot stores it as it is.
"""

from bisect import bisect_right
from dataclasses import dataclass, field
from enum import Enum

from riverlog.cardroom.policy import CASH, Policy
from riverlog.cardroom.versions import VERSIONS, Rules
from riverlog.holdem import Hand
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import view_pb2 as view
from riverlog.v1.errors_pb2 import REASON_UNSPECIFIED, Reason

_STREETS = {
    0: game.STREET_PREFLOP,
    3: game.STREET_FLOP,
    4: game.STREET_TURN,
    5: game.STREET_RIVER,
}
_STOPPING_HALTS = (game.HALT_BREAK, game.HALT_PAUSE)


def street_of(board_cards: int) -> game.Street.ValueType:
    return _STREETS[board_cards]


class Prompt(Enum):
    """Where a player with less than a big blind stands."""

    NONE = 0
    ASKED = 1
    ACCEPTED = 2


@dataclass(slots=True)
class Seat:
    number: int
    player_id: str
    sitting_id: str
    time_bank_ms: int
    wait_reason: view.WaitReason.ValueType = view.WAIT_REASON_UNSPECIFIED
    """Why the player is to wait for the big blind, if they are."""
    stack: int = 0
    """During a hand, the stack that the hand began with."""
    incoming: int = 0
    """Chips that are in escrow and have not joined the stack."""
    funded: bool = False
    """Whether the first buy-in has arrived."""
    hold_id: str = ""
    """The buy-in that the wallet has yet to answer."""
    prompt: Prompt = Prompt.NONE
    prompt_deadline_ms: int = 0
    sit_out_deadline_ms: int = 0
    """0 unless sitting out."""
    absent: bool = False
    """Sitting out where nobody is stood up."""
    just_moved: bool = False
    """From another table, with no hand played here yet."""
    posted_big_blind: bool = False
    """In their last hand at that other table."""
    sat_out_ms: int = 0
    """The time in finished sit-outs since the player was last dealt in."""
    leaving: bool = False
    standing_up: bool = False
    """Unlike one who is leaving, the player plays their hand out."""
    removed: bool = False
    """Likewise, by the host's order."""
    straddles: bool = False
    runs_twice: bool = False
    time_outs: int = 0
    """In a row."""
    auto_top_up_to: int = 0
    seed: bytes = b""
    """For the next hand."""


@dataclass(slots=True)
class Turn:
    id: int
    seat: int
    deadline_ms: int
    bank_deadline_ms: int


@dataclass(slots=True)
class TableHand:
    """A hand at a table. A `player` is an index into the engine's lists and into `seats`."""

    started: ev.HandStarted
    engine: Hand
    seats: list[int]
    players: dict[str, int]
    """By sitting."""
    turn: Turn | None = None
    refund_due: tuple[int, int] | None = None
    """An uncalled bet that the engine has given back, and the log does not say so yet."""
    settled: ev.HandSettled | None = None
    """Empty for a voided hand."""
    board_cards: int = 0
    """How many have been dealt, to both runs together."""
    stuck: bool = False
    """Its play cannot be replayed, so it waits for an operator to void it."""
    shown_by_choice: dict[int, list[str]] = field(default_factory=dict)

    @property
    def street(self) -> game.Street.ValueType:
        return street_of(len(self.engine.board))

    def to_call(self, player: int) -> int:
        engine = self.engine
        if engine.folded[player]:
            return 0
        return min(engine.bet - engine.bets[player], engine.stacks[player])


@dataclass(slots=True)
class Hold:
    request: ev.BuyInRequested
    command_id: str


@dataclass(slots=True)
class Waiter:
    offered_seat: int = 0
    deadline_ms: int = 0


@dataclass(slots=True)
class Departure:
    stack: int
    until_ms: int


@dataclass(slots=True)
class BlindsBefore:
    """Where the big blind stood before the latest hand, in case that is voided."""

    seat: int = 0
    player_id: str = ""
    missed_by: list[str] = field(default_factory=list)
    """The sittings that the hand made to wait."""


@dataclass(slots=True)
class Score:
    """Over all of one player's sittings."""

    brought: int = 0
    cashed_out: int = 0


@dataclass(slots=True)
class Receipt:
    """The first answer to a command, kept for its retries."""

    digest: bytes
    seq: int
    time_ms: int
    hold_id: str = ""
    """Set while the answer waits for the wallet."""
    available: int | None = None
    """Set if the wallet refused."""
    reason: Reason.ValueType = REASON_UNSPECIFIED
    """Why it did, unless for want of WIN."""


@dataclass(slots=True)
class Direction:
    """What a tournament has ordered at the table, and what the table has yet to tell it."""

    terms: ev.Terms = field(default_factory=ev.Terms)
    """The latest. The settings follow them whenever no hand is in play."""
    obeyed: int = 0
    keep: int | None = None
    """Players are to be lifted until so many are left."""
    hand_owed: bool = False
    over: bool = False
    """The table is closing with its tournament, and is not being broken up."""
    news: ev.TableReport = field(default_factory=ev.TableReport)
    """The hand and the lifts that have not been reported."""
    last_report: ev.TableReport = field(default_factory=ev.TableReport)
    linger_until_ms: int = 0
    """Who is to go stays until then, to see how the hand ended."""


@dataclass(slots=True)
class TableState:
    table_id: str
    seq: int = 0
    time_ms: int = 0
    """Of the last event."""
    policy: Policy = CASH
    direction: Direction | None = None
    """For a tournament's table."""
    rules_version: int = 1
    settings: game.TableSettings = field(default_factory=game.TableSettings)
    creator_id: str = ""
    """Empty at a standing table."""
    hosting: view.Hosting | None = None
    """For a private table."""
    scores: dict[str, Score] = field(default_factory=dict)
    """For a private table, by player: whoever last brought or took chips is last."""
    invitation_hash: bytes = b""
    paused: bool = False
    maintenance: bool = False
    closing: bool = False
    closed: bool = False
    ever_funded: bool = False
    empty_since_ms: int = 0

    seats: dict[int, Seat] = field(default_factory=dict)
    waiting: dict[str, Waiter] = field(default_factory=dict)
    """By player, first in line first."""
    departures: dict[str, Departure] = field(default_factory=dict)

    hands: int = 0
    hand: TableHand | None = None
    """The hand in play, or the last one."""
    voided_hand_id: str = ""
    next_deck: ev.DeckCommitted | None = None
    recovery: game.Recovery | None = None
    """The latest."""
    pause_until_ms: int = 0
    big_blind_seat: int = 0
    big_blind_player_id: str = ""
    blinds_before: BlindsBefore = field(default_factory=BlindsBefore)

    holds: dict[str, Hold] = field(default_factory=dict)
    ledger_number: int = 0
    payouts: dict[int, ev.CashedOut] = field(default_factory=dict)
    """Cash-outs that the wallet is not yet known to have, by ledger number."""
    receipts: dict[str, dict[str, Receipt]] = field(default_factory=dict)
    """By player and command id, both oldest first."""
    changes_ms: dict[str, list[int]] = field(default_factory=dict)
    """When each player last changed their standing, oldest first."""
    buy_ins_ms: dict[str, list[int]] = field(default_factory=dict)
    """Likewise, when they asked for chips."""

    @property
    def rules(self) -> Rules:
        return VERSIONS[self.rules_version]

    @property
    def live_hand(self) -> TableHand | None:
        hand = self.hand
        return hand if hand is not None and hand.settled is None else None

    @property
    def is_stopped(self) -> bool:
        """Whether somebody has stopped the dealing."""
        if self.direction is not None and self.direction.terms.halt in _STOPPING_HALTS:
            return True
        return self.paused or self.maintenance or (self.hosting is not None and self.hosting.paused)

    @property
    def least_stack(self) -> int:
        """With which a player is dealt in."""
        return 1 if self.policy.deals_in_any_chip else self.settings.stake

    @property
    def awaits_new_seeds(self) -> bool:
        """Whether the next hand's deck has replaced another."""
        return self.recovery is not None and self.recovery.hand_number > self.hands

    def turn_id_at(self, seq: int) -> int:
        """An action meant for a turn that the log has lost must fit no new turn in its place."""
        return seq + (self.recovery.time_ms if self.recovery else 0)

    def seat_of(self, player_id: str) -> Seat | None:
        for seat in self.seats.values():
            if seat.player_id == player_id:
                return seat
        return None

    def seat_of_sitting(self, sitting_id: str) -> Seat | None:
        return next((seat for seat in self.seats.values() if seat.sitting_id == sitting_id), None)

    def departure_of(self, player_id: str, now_ms: int) -> Departure | None:
        """If the player left a short while ago."""
        departure = self.departures.get(player_id)
        return departure if departure is not None and departure.until_ms > now_ms else None

    def in_live_hand(self, seat: Seat) -> bool:
        hand = self.live_hand
        return hand is not None and seat.sitting_id in hand.players

    def seat_deadlines_ms(self) -> list[int]:
        """Of the top-up questions, seat holds, sit-outs and seat offers that are running."""
        deadlines = []
        for waiter in self.waiting.values():
            if waiter.deadline_ms:
                deadlines.append(waiter.deadline_ms)
        for seat in self.seats.values():
            if seat.prompt_deadline_ms:
                deadlines.append(seat.prompt_deadline_ms)
            if seat.sit_out_deadline_ms:
                deadlines.append(seat.sit_out_deadline_ms)
        return deadlines

    def players_deadlines_ms(self) -> list[int]:
        """The ends of all the clocks that run against players."""
        deadlines = self.seat_deadlines_ms()
        if self.hand is not None and self.hand.turn is not None:
            deadlines.append(self.hand.turn.bank_deadline_ms)
        if self.awaits_new_seeds and self.seats:
            deadlines.append(self.pause_until_ms)
        return deadlines

    def free_seats(self) -> list[int]:
        """Neither taken nor on offer."""
        offered = {waiter.offered_seat for waiter in self.waiting.values()}
        numbers = range(1, self.settings.seats + 1)
        return [number for number in numbers if number not in self.seats and number not in offered]

    def clockwise_from(self, number: int) -> list[Seat]:
        """The taken seats from the left of `number`, which itself comes last."""
        numbers, seats = sorted(self.seats), self.seats
        first = bisect_right(numbers, number)
        return [seats[each] for each in numbers[first:] + numbers[:first]]
