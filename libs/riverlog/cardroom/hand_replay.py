"""One finished hand, replayed by itself from its `HandStarted`, for one viewer."""

from collections.abc import Iterator, Mapping, Sequence

from riverlog.cardroom.dealer import deal_of
from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.happenings import tell
from riverlog.cardroom.options import variant_of
from riverlog.cardroom.policy import policy_of
from riverlog.cardroom.state import Seat, TableState
from riverlog.cardroom.views import picture_of
from riverlog.fairness import deck
from riverlog.log import BrokenLog
from riverlog.v1 import events_pb2 as ev
from riverlog.v1.account_pb2 import Profile
from riverlog.v1.history_pb2 import HandRecord, HandStep, HandSummary
from riverlog.v1.view_pb2 import Update

HAND_KINDS = (
    "hand_started",
    "player_acted",
    "bet_returned",
    "run_twice_agreed",
    "board_dealt",
    "cards_shown",
    "cards_mucked",
    "hand_settled",
)


class FinishedHand:
    """`events` are the hand's own, of `HAND_KINDS`. A `viewer` of None is an auditor."""

    def __init__(self, events: Sequence[ev.Event], secret: bytes, viewer: str | None) -> None:
        settled = [event for event in events if event.HasField("hand_settled")]
        if not settled or not events[0].HasField("hand_started"):
            raise BrokenLog("the hand's start or end is missing")
        self.events = events
        self.table_id, self.number = events[0].table_id, events[0].hand
        self.started, self.started_ms = events[0].hand_started, events[0].time_ms
        self.settled, self.ended_ms = settled[0].hand_settled, settled[0].time_ms
        self.secret, self.viewer = secret, viewer
        self.variant = variant_of(self.started.settings)
        board_cards = [card for event in events for card in event.board_dealt.cards]
        self.board, self.second_run = board_cards[:5], board_cards[5:]
        self.hole_cards = {
            event.cards_shown.seat: list(event.cards_shown.cards)
            for event in events
            if event.HasField("cards_shown")
        }
        """By seat, and only those that the viewer may see."""
        order = deck.hidden_order(secret, deck.hand_context(self.table_id, self.number))
        dealt = deal_of(order, self.started)
        self.runout = dealt.board
        """The five board cards, dealt or not. Like the secret, it is for no viewer."""
        for player, cards in zip(self.started.players, dealt.hole_cards, strict=True):
            if viewer in (None, player.player_id):
                self.hole_cards[player.seat] = cards

    @property
    def seen_cards(self) -> set[str]:
        held = (card for cards in self.hole_cards.values() for card in cards)
        return {*self.board, *self.second_run, *held}

    @property
    def boards(self) -> list[list[str]]:
        """One for each run."""
        if not self.second_run:
            return [self.board]
        return [self.board, self.board[: -len(self.second_run)] + self.second_run]

    def record(self, profiles: Mapping[str, Profile]) -> HandRecord:
        summary = summary_of(self.events[0], self.settled, self.ended_ms)
        name_players(summary, profiles)
        record = HandRecord(
            summary=summary,
            stacks=[player.stack for player in self.started.players],
            steps=self._steps(profiles),
        )
        for seat, cards in sorted(self.hole_cards.items()):
            record.hole_cards.add(seat=seat, cards=cards)
        return record

    def _steps(self, profiles: Mapping[str, Profile]) -> Iterator[HandStep]:
        state = self._state_before()
        for event in self.events:
            state.seq = event.seq - 1
            evolve(state, event)
            update = Update()
            tell(update, [event])
            step = HandStep(happening=update.happenings[0], table=picture_of(state).update.table)
            for seat in step.table.seats:
                profile = profiles.get(seat.player_id, Profile())
                seat.name, seat.bot = profile.name, profile.bot
            step.origin = event.player_acted.origin
            own = self.viewer in (None, event.cause.player_id)
            if step.origin == ev.ORIGIN_ADVANCE and not own:
                step.origin = ev.ORIGIN_PLAYER
            yield step

    def _state_before(self) -> TableState:
        started = self.started
        state = TableState(self.table_id, settings=started.settings, hands=self.number - 1)
        state.rules_version, state.policy = started.rules_version, policy_of(started.settings)
        state.next_deck = ev.DeckCommitted(commitment=started.commitment)
        state.ledger_number = self.settled.ledger_number - 1
        for player in started.players:
            state.seats[player.seat] = Seat(
                player.seat,
                player.player_id,
                player.sitting_id,
                time_bank_ms=started.settings.timing.time_bank_ms,
                stack=player.stack,
                funded=True,
            )
        return state


def summary_of(start: ev.Event, settled: ev.HandSettled, ended_ms: int) -> HandSummary:
    """Without names, so that it can be stored."""
    started = start.hand_started
    summary = HandSummary(
        hand_id=started.hand_id,
        table_id=start.table_id,
        number=start.hand,
        ended_ms=ended_ms,
        stake=started.settings.stake,
        pot=sum(pot.amount for pot in settled.pots),
        tournament_id=started.settings.tournament.tournament_id,
    )
    nets = {net.seat: net.net for net in settled.nets}
    for player in started.players:
        profile = Profile(player_id=player.player_id)
        summary.players.add(seat=player.seat, profile=profile, net=nets.get(player.seat, 0))
    return summary


def name_players(summary: HandSummary, profiles: Mapping[str, Profile]) -> None:
    for player in summary.players:
        if profile := profiles.get(player.profile.player_id):
            player.profile.CopyFrom(profile)
