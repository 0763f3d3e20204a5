"""Tournaments, as staff see them."""

from collections.abc import Iterable, Sequence

from riverlog.v1 import tournament_pb2 as api
from riverlog.v1.game_pb2 import GAME_OMAHA, HALT_BREAK, Halt
from riverlog_cli.terminal.output import counted, print_rows, say, when, word_for

_UNITS_MS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1_000), ("ms", 1))
_STILL_IN = (api.ENTRY_STATUS_ENTERED, api.ENTRY_STATUS_PLAYING)


def status_of(listing: api.TournamentListing) -> str:
    status = word_for(api.TournamentStatus, listing.status)
    if listing.cancellation:
        return f"{status} ({word_for(api.Cancellation, listing.cancellation)})"
    return f"{status}, paused" if listing.paused and not listing.ended_ms else status


def print_listings(page: api.ListTournamentsResponse) -> None:
    rows = (
        (
            each.tournament_id,
            each.plan.name,
            status_of(each),
            when(at_ms) if (at_ms := each.started_ms or each.plan.starts_ms) else "when full",
            each.plan.buy_in,
            each.plan.fee,
            f"{each.entries:,} of {each.plan.max_entries:,}",
            each.entries_left,
            each.prize_pool,
        )
        for each in page.tournaments
    )
    headings = ("Id", "Name", "Status", "Start (UTC)", "Buy-in", "Fee", "Entries", "Left", "Pool")
    print_rows(headings, rows, page.next_page_token)


def print_plan(plan: api.TournamentPlan, with_levels: bool = True) -> None:
    game = "pot-limit Omaha" if plan.game == GAME_OMAHA else "no-limit Hold'em"
    guarantee = f", {plan.guarantee:,} guaranteed" if plan.guarantee else ""
    say(f"{plan.name}: {game}, {plan.buy_in:,} + {plan.fee:,} WIN{guarantee}.")
    if plan.starts_ms:
        again = f", and again every {_length(plan.repeat_ms)}" if plan.repeat_ms else ""
        say(f"Start: {when(plan.starts_ms)} UTC{again}.")
    else:
        again = "" if plan.once else ", and then the next one opens"
        say(f"Start: with {plan.max_entries:,} entries{again}.")
    if plan.late_entry_levels:
        again = f"; once out, {counted(plan.re_entries, 'more time')}" if plan.re_entries else ""
        say(f"Entry: until the end of level {plan.late_entry_levels}{again}.")
    if plan.prizes_bp:
        say(f"Shares: {', '.join(f'{share / 100:g}%' for share in plan.prizes_bp)}.")
    if with_levels and plan.levels:
        _print_levels(plan.levels)


def print_view(view: api.TournamentView) -> None:
    listing = view.listing
    say(f"Tournament {listing.tournament_id} is {status_of(listing)}.")
    print_plan(listing.plan, with_levels=False)
    if listing.status == api.TOURNAMENT_STATUS_RUNNING:
        minutes, seconds = divmod(view.level_left_ms // 1000, 60)
        left = f"{minutes}:{seconds:02} left{' of the break' if view.halt == HALT_BREAK else ''}"
        clock = left if view.level_ends_ms else f"{left}, and the clock is stopped"
        say(f"Level {view.level_number}: {_blinds(view.level)}; {clock}.")
        say(f"Next level: {_blinds(view.next_level)}.")
        halt = f" ({word_for(Halt, view.halt)})" if view.halt else ""
        say(
            f"In play: {listing.entries_left:,} of {listing.entries:,} entries at "
            f"{counted(view.tables, 'table')}{halt}, with {view.average_stack:,} chips on average."
        )
    if listing.ended_ms:
        paid = "All is paid out" if view.paid_out else "WIN is still on its way"
        say(f"End: {when(listing.ended_ms)} UTC. {paid}.")
    if view.next_tournament_id:
        say(f"Next of its series: {view.next_tournament_id}")
    so_far = ", as things stand" if listing.entry_open else ""
    say(f"Prize pool: {listing.prize_pool:,} WIN for {counted(view.paid_places, 'place')}{so_far}.")
    if view.prizes:
        say("")
        print_rows(("Place", "Prize"), enumerate(view.prizes, 1))


def print_standings(page: api.ListStandingsResponse) -> None:
    say("")
    if not page.entries:
        return say("There are no entries.")
    rows = (
        (
            entry.place or "",
            f"{entry.name or '(no name)'} ({entry.player_id})",
            word_for(api.EntryStatus, entry.status),
            entry.stack,
            entry.table_id,
            "" if entry.status in _STILL_IN else entry.prize,
        )
        for entry in page.entries
    )
    headings = ("Place", "Player", "Status", "Chips", "Table", "Prize")
    return print_rows(headings, rows, page.next_page_token)


def print_structures(structures: Iterable[api.Structure]) -> None:
    for structure in structures:
        say(f"{structure.name}: {structure.starting_stack:,} chips", "bold")
        _print_levels(structure.levels)
        say("")


def _print_levels(levels: Sequence[api.Level]) -> None:
    rows = (
        (
            number,
            level.small_blind,
            level.big_blind,
            level.ante,
            _length(level.length_ms),
            _length(level.break_ms) if level.break_ms else "",
        )
        for number, level in enumerate(levels, 1)
    )
    print_rows(("Level", "Small blind", "Big blind", "Ante", "Length", "Break"), rows)


def _blinds(level: api.Level) -> str:
    ante = f", ante {level.ante:,}" if level.ante else ""
    return f"blinds {level.small_blind:,}/{level.big_blind:,}{ante}"


def _length(length_ms: int) -> str:
    return next(f"{length_ms // size}{unit}" for unit, size in _UNITS_MS if not length_ms % size)
