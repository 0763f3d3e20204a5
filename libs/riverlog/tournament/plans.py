"""Judges the plan that a tournament is announced with, and fills in its defaults."""

from itertools import pairwise

from riverlog.cardroom.options import VARIANTS
from riverlog.errors import invalid
from riverlog.text import clean_text
from riverlog.tournament.levels import STRUCTURES
from riverlog.v1 import game_pb2 as game
from riverlog.v1.tournament_pb2 import Level, Pace, TournamentPlan

MAX_NAME = 48
MAX_ENTRIES = 10_000
MAX_LEVELS = 100
MAX_RE_ENTRIES = 10
MAX_WIN = 10**13
"""For a buy-in, a fee or a guarantee, so that a whole pool stays far below 2**63."""
MAX_STACK = 10**9

_WHOLE_BP = 10_000
_SECOND_MS, _MINUTE_MS = 1_000, 60_000
_HOUR_MS = 60 * _MINUTE_MS
_DAY_MS = 24 * _HOUR_MS
_YEAR_MS = 366 * _DAY_MS
_MAX_CLOCK_MS = 10 * _MINUTE_MS


def complete_plan(asked: TournamentPlan, pace: Pace, private: bool, now_ms: int) -> TournamentPlan:
    """`pace` is the card room's. Raises a `Refusal` that names the field at fault."""
    plan = TournamentPlan(pace=pace)
    plan.MergeFrom(asked)
    plan.DiscardUnknownFields()
    plan.name = clean_text(plan.name, "plan.name", "A tournament's name", MAX_NAME)
    _check_money(plan, private)
    _complete_entries(plan, now_ms)
    _complete_game(plan)
    _complete_levels(plan)
    if private:
        _check_length(plan)
    _check_prizes(plan)
    _check_range("pace.turn_ms", "The time to act", plan.pace.turn_ms, _SECOND_MS, _MAX_CLOCK_MS)
    for field in ("time_bank_ms", "hand_pause_ms", "street_pause_ms", "call_ms"):
        _check_range(f"pace.{field}", "This time", getattr(plan.pace, field), 0, _MAX_CLOCK_MS)
    return plan


def _check_range(field: str, what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        message = f"{what} must be {least:,} to {most:,}, not {value:,}."
        raise invalid(f"plan.{field}", message, least if value < least else most)


def _check_money(plan: TournamentPlan, private: bool) -> None:
    _check_range("buy_in", "The buy-in", plan.buy_in, 1, MAX_WIN)
    _check_range("fee", "The fee", plan.fee, 0, MAX_WIN)
    _check_range("guarantee", "The guarantee", plan.guarantee, 0, MAX_WIN)
    for field, what in (("fee", "a fee"), ("guarantee", "a guarantee"), ("repeat_ms", "a repeat")):
        if private and getattr(plan, field):
            raise invalid(f"plan.{field}", f"A private tournament cannot have {what}.")
    plan.once = plan.once or private


def _complete_entries(plan: TournamentPlan, now_ms: int) -> None:
    if plan.starts_ms:
        if not now_ms < plan.starts_ms <= now_ms + _YEAR_MS:
            raise invalid("plan.starts_ms", "The start must be in the future, and within a year.")
        plan.max_entries, plan.min_entries = plan.max_entries or MAX_ENTRIES, plan.min_entries or 2
        if plan.repeat_ms:
            _check_range("repeat_ms", "The time to the next", plan.repeat_ms, _MINUTE_MS, _YEAR_MS)
    else:
        for field in ("late_entry_levels", "repeat_ms"):
            if getattr(plan, field):
                message = "This needs a time to start at. A sit-and-go starts when it is full."
                raise invalid(f"plan.{field}", message)
        if plan.min_entries not in (0, plan.max_entries):
            raise invalid("plan.min_entries", "A sit-and-go starts only when it is full.")
        plan.min_entries = plan.max_entries
    _check_range("max_entries", "The most entries", plan.max_entries, 2, MAX_ENTRIES)
    _check_range("min_entries", "The least entries", plan.min_entries, 2, plan.max_entries)
    _check_range("late_entry_levels", "The last level", plan.late_entry_levels, 0, MAX_LEVELS)
    _check_range("re_entries", "The times to enter again", plan.re_entries, 0, MAX_RE_ENTRIES)
    if plan.re_entries and not plan.late_entry_levels:
        raise invalid("plan.re_entries", "Nobody can enter again unless there is late entry.")


def _complete_game(plan: TournamentPlan) -> None:
    plan.seats = plan.seats or 9
    _check_range("seats", "A table's seats", plan.seats, 2, 9)
    if plan.game == game.GAME_HOLDEM:
        plan.game = game.GAME_UNSPECIFIED
    if plan.game not in VARIANTS:
        raise invalid("plan.game", "This card room does not know that game.")
    plan.min_raise = plan.min_raise or game.MIN_RAISE_DOUBLE
    if plan.min_raise not in game.MinRaise.values():
        raise invalid("plan.min_raise", "The smallest raise must be double or standard.")


def _complete_levels(plan: TournamentPlan) -> None:
    structure = STRUCTURES.get(plan.structure or "regular")
    if structure is None:
        raise invalid("plan.structure", f"The structures are {', '.join(STRUCTURES)}.")
    plan.starting_stack = plan.starting_stack or structure.starting_stack
    if not plan.levels:
        plan.structure = structure.name
        plan.levels.extend(structure.levels)
    _check_range("levels", "The number of levels", len(plan.levels), 1, MAX_LEVELS)
    for index, level in enumerate(plan.levels):
        _check_level(f"levels[{index}]", f"Level {index + 1}'s", level)
    for index, (before, level) in enumerate(pairwise(plan.levels), 1):
        for field in ("small_blind", "big_blind", "ante"):
            if (chips := getattr(level, field)) < (least := getattr(before, field)):
                what = f"Level {index + 1}'s {field.replace('_', ' ')}"
                message = f"{what} falls from {least:,} to {chips:,}."
                raise invalid(f"plan.levels[{index}].{field}", message, least)
    first = plan.levels[0].big_blind
    _check_range("starting_stack", "The starting stack", plan.starting_stack, first, MAX_STACK)


def _check_level(field: str, whose: str, level: Level) -> None:
    big = level.big_blind
    _check_range(f"{field}.big_blind", f"{whose} big blind", big, 1, MAX_STACK * MAX_ENTRIES)
    _check_range(f"{field}.small_blind", f"{whose} small blind", level.small_blind, 1, big)
    _check_range(f"{field}.ante", f"{whose} ante", level.ante, 0, 5 * big)
    _check_range(f"{field}.length_ms", f"{whose} length", level.length_ms, _SECOND_MS, _DAY_MS)
    _check_range(f"{field}.break_ms", f"{whose} break", level.break_ms, 0, _DAY_MS)


def _check_length(plan: TournamentPlan) -> None:
    """Absent players are dealt in until the blinds end it, and the log grows all that time."""
    for index, level in enumerate(plan.levels):
        what = f"In a private tournament, level {index + 1}'s length"
        _check_range(f"levels[{index}].length_ms", what, level.length_ms, _SECOND_MS, _HOUR_MS)
    if sum(level.length_ms + level.break_ms for level in plan.levels) > _DAY_MS // 2:
        message = "A private tournament's levels and breaks can last 12 hours at most."
        raise invalid("plan.levels", message, _DAY_MS // 2)


def _check_prizes(plan: TournamentPlan) -> None:
    shares = list(plan.prizes_bp)
    if len(shares) > plan.max_entries:
        message = f"{len(shares):,} places are paid, of at most {plan.max_entries:,} entries."
        raise invalid("plan.prizes_bp", message, plan.max_entries)
    if shares and sum(shares) != _WHOLE_BP:
        message = f"The prizes add up to {sum(shares) / 100:g}% of the pool, not 100%."
        raise invalid("plan.prizes_bp", message, _WHOLE_BP)
    for index, (above, share) in enumerate(pairwise([_WHOLE_BP, *shares])):
        if not 0 < share <= above:
            message = f"Place {index + 1} must get something, and no more than the place above it."
            raise invalid(f"plan.prizes_bp[{index}]", message, above)
