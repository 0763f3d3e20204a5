"""Works out, from an event that names a player as its cause, what that player must have sent."""

from collections.abc import Iterator

from riverlog.cardroom.receipts import digest_of, digest_of_ask
from riverlog.cardroom.state import TableState
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import table_pb2 as ask
from riverlog.v1.events_pb2 import Event
from riverlog.v1.table_pb2 import Command

_WITH_A_CODE = ("take_seat", "join_waiting_list")
"""The log lacks the invitation code, which their digests cover."""


def command_behind(state: TableState, event: Event) -> Command | None:
    """None if no command gives such an event, or none that has the cause's digest."""
    if event.HasField("player_acted"):
        return _action(state, event)
    for command in _wordings(state, event):
        if (
            not state.rules.digests_known_fields
            or command.WhichOneof("kind") in _WITH_A_CODE
            or digest_of(command) == event.cause.digest
        ):
            return command
    return None


def _wordings(state: TableState, event: Event) -> Iterator[Command]:
    match event.WhichOneof("kind"):
        case "buy_in_requested":
            request = event.buy_in_requested
            if request.sitting_id == request.hold_id:
                yield Command(take_seat=ask.TakeSeat(seat=request.seat, buy_in=request.amount))
            else:
                yield Command(top_up=ask.TopUp(amount=request.amount))
        case "cashed_out" if event.cashed_out.reason == game.LEAVE_REASON_TOP_UP_DECLINED:
            yield Command(answer_top_up=ask.AnswerTopUp(yes=False))
        case "cashed_out" | "leave_requested":
            yield Command(leave=ask.Leave())
        case "top_up_accepted":
            yield Command(answer_top_up=ask.AnswerTopUp(yes=True))
        case "auto_top_up_set":
            yield Command(set_auto_top_up=ask.SetAutoTopUp(to=event.auto_top_up_set.to))
        case "straddle_set":
            yield Command(set_straddle=ask.SetPreference(on=event.straddle_set.on))
        case "run_twice_set":
            yield Command(set_run_twice=ask.SetPreference(on=event.run_twice_set.on))
        case "host_ordered":
            yield Command(host=event.host_ordered)
        case "sat_out":
            yield Command(sit_out=ask.SitOut())
        case "sat_in":
            yield Command(sit_in=ask.SitIn())
        case "waiting_list_joined":
            yield Command(join_waiting_list=ask.JoinWaitingList())
        case "waiting_list_left":
            yield Command(leave_waiting_list=ask.LeaveWaitingList())
        case "cards_shown" if state.hand is not None:
            yield Command(show_cards=ask.ShowCards(hand_id=state.hand.started.hand_id))


def _action(state: TableState, event: Event) -> Command | None:
    acted, hand = event.player_acted, state.live_hand
    if hand is None or hand.turn is None:
        return None
    kind = acted.kind
    if kind == game.ACTION_KIND_RAISE:
        ways = [(kind, acted.to), (game.ACTION_KIND_BET, acted.to)]
    elif kind == game.ACTION_KIND_BET:
        ways = [(kind, acted.to), (game.ACTION_KIND_RAISE, acted.to)]
    else:
        ways = [(kind, 0), (kind, acted.paid)]
    if acted.all_in:
        ways += [(game.ACTION_KIND_ALL_IN, 0), (game.ACTION_KIND_ALL_IN, acted.to)]
    command, digest, any_will_do = (
        Command(),
        event.cause.digest,
        not state.rules.digests_known_fields,
    )
    act = command.act
    act.turn = hand.turn.id
    for way in ways:
        act.kind, act.amount = way
        if any_will_do or digest_of_ask("act", act) == digest:
            return command
    return None
