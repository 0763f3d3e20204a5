"""Who sits where: the draw, breaking and balancing tables, and hand for hand.

The tournament decides how many leave a table, and where each goes once they have been lifted. The
table decides who they are. Apart from a draw and a round, no rule here looks at every table.
"""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from itertools import islice

from riverlog.tournament.rules.steps import Step
from riverlog.tournament.state import TournamentState, TournamentTable, derived_id
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import tournament_events_pb2 as tev
from riverlog.v1.events_pb2 import Directive
from riverlog.v1.tournament_events_pb2 import HandForHand, TournamentEvent

SEED_BYTES = 32

_TABLES_CONSIDERED = 16
"""Of the shortest, when one is picked to be broken or to be joined."""


def due_seating(
    state: TournamentState, entropy: Callable[[int], bytes], now_ms: int
) -> list[TournamentEvent]:
    """Nobody changes tables during a round of hand for hand, or they might play twice in it."""
    if state.round_ms:
        return []
    tables, needed = state.open_tables, -(-state.left // state.plan.seats)
    if not tables:
        return [] if state.tables else _draw(state, entropy(SEED_BYTES), needed, now_ms)
    if tables > needed:
        if needed == 1:
            return _break_for_final_table(state)
        return _break_one(state) or _seat_next(state)
    if tables < needed:
        first = next(iter(state.waiting.values()))
        return _open(state, Step(state), [[first]], 0, now_ms)
    return _seat_next(state) or _balance(state, tables)


def _draw(state: TournamentState, seed: bytes, tables: int, now_ms: int) -> list[TournamentEvent]:
    order = sorted(
        state.waiting.values(), key=lambda each: sha256(seed + each.entry_id.encode()).digest()
    )
    step = Step(state, TournamentEvent(seats_drawn=tev.SeatsDrawn(seed=seed)))
    seated = [order[index::tables] for index in range(tables)]
    return _open(state, step, seated, state.plan.pace.call_ms, now_ms)


def _open(
    state: TournamentState,
    step: Step,
    tables: Sequence[Sequence[ev.Entrant]],
    call_ms: int,
    now_ms: int,
) -> list[TournamentEvent]:
    for number, entrants in enumerate(tables, state.tables_opened + 1):
        opened = ev.OpenTable(
            settings=_settings(state, number),
            invitation_hash=state.announced.invitation_hash,
            call_ms=call_ms,
            terms=state.terms,
            ordered_ms=now_ms,
        )
        # With the time in it, no table has the id of one whose order a restore has lost.
        table_id = derived_id(state.id, "table", number, now_ms)
        step.direct(table_id, Directive(open=opened))
        step.direct(table_id, Directive(seat=ev.Arrivals(entrants=entrants)))
    return step.events


def _settings(state: TournamentState, number: int) -> game.TableSettings:
    plan, pace = state.plan, state.plan.pace
    return game.TableSettings(
        name=plan.name,
        seats=plan.seats,
        min_raise=plan.min_raise,
        options=game.TableOptions(game=plan.game),
        timing=game.Timing(
            turn_ms=pace.turn_ms,
            time_bank_ms=pace.time_bank_ms,
            time_bank_refill_ms=state.announced.time_bank_refill_ms,
            hand_pause_ms=max(pace.hand_pause_ms, 1),  # No two hands of a table end at one time.
            street_pause_ms=pace.street_pause_ms,
        ),
        tournament=game.TournamentTable(
            tournament_id=state.id,
            number=number,
            buy_in=plan.buy_in,
            fee=plan.fee,
            starting_stack=plan.starting_stack,
            started_ms=state.started_ms,
        ),
    )


def _break_for_final_table(state: TournamentState) -> list[TournamentEvent]:
    """Those who have just been moved play a hand first, if they have anybody to play with."""
    tables, step = list(_shortest_first(state)), Step(state)
    if not any(table.size > 1 and _has_newcomer(state, table) for table in tables):
        for table in tables:
            step.direct(table.id, Directive(keep=0))
    return step.events


def _break_one(state: TournamentState) -> list[TournamentEvent]:
    """The shortest at which nobody has just arrived. If there is none, a hand soon makes one."""
    tables, step = list(islice(_shortest_first(state), _TABLES_CONSIDERED)), Step(state)
    broken = next((table for table in tables if not _has_newcomer(state, table)), None)
    if broken is None and tables[-1].size > 1:
        return []
    broken_id = (broken or tables[0]).id
    step.direct(broken_id, Directive(keep=0))
    # Its players may fill the seats that others were to be lifted for.
    for table_id in state.lifting:
        if table_id != broken_id and state.tables[table_id].keep != state.plan.seats:
            step.direct(table_id, Directive(keep=state.plan.seats))
    return step.events


def _shortest_first(state: TournamentState) -> Iterator[TournamentTable]:
    return (state.tables[table_id] for listed in state.by_size for table_id in listed)


def _has_newcomer(state: TournamentState, table: TournamentTable) -> bool:
    return any(state.entries[entry_id].just_moved for entry_id in table.entries)


def _seat_next(state: TournamentState) -> list[TournamentEvent]:
    """Two who have just posted a big blind are kept apart, or one might have to post it again."""
    if not state.waiting:
        return []
    entrant = next(iter(state.waiting.values()))
    with_room = (t for t in _shortest_first(state) if len(t.entries) < state.plan.seats)
    table = min(
        islice(with_room, _TABLES_CONSIDERED),
        key=lambda table: (table.size, entrant.posted_big_blind and _has_newcomer(state, table)),
    )
    return Step(state).direct(table.id, Directive(seat=ev.Arrivals(entrants=[entrant]))).events


def _balance(state: TournamentState, tables: int) -> list[TournamentEvent]:
    """Those who are already to be lifted count as if they had gone to the shortest tables."""
    least, most = state.left // tables, -(-state.left // tables)
    fullest = max(size for size, listed in enumerate(state.by_size) if listed)
    lacking = sum((least - size) * len(listed) for size, listed in enumerate(state.by_size[:least]))
    if fullest > most or (fullest > least and lacking > state.to_be_lifted):
        table_id = next(iter(state.by_size[fullest]))
        return Step(state).direct(table_id, Directive(keep=fullest - 1)).events
    return []


def due_hand_for_hand(state: TournamentState) -> list[TournamentEvent]:
    """Its beginning, the end of a round, and its end."""
    if state.round_ms:
        return [] if state.unsettled else [_hand_for_hand(HandForHand.STEP_WAIT)]
    on_bubble = bool(state.prizes) and state.left == len(state.prizes) + 1
    wanted = on_bubble and state.open_tables > 1
    if wanted == state.hand_for_hand:
        return []
    return [_hand_for_hand(HandForHand.STEP_WAIT if wanted else HandForHand.STEP_END)]


def due_round(state: TournamentState) -> list[TournamentEvent]:
    """Once every table stands still, with everybody seated."""
    if state.terms.halt != game.HALT_HAND_FOR_HAND or state.unsettled:
        return []
    step = Step(state, _hand_for_hand(HandForHand.STEP_DEAL))
    for table_id in state.tables:
        step.direct(table_id, Directive(deal_one=True))
    return step.events


def _hand_for_hand(step: HandForHand.Step.ValueType) -> TournamentEvent:
    return TournamentEvent(hand_for_hand=HandForHand(step=step))
