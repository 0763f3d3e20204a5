"""Reports as CSV, in which a spreadsheet takes no text for a formula or a number."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from riverlog.v1.reports_pb2 import GetReportResponse, ListRakeSharesResponse

_PAYMENTS = (
    "deposits",
    "withdrawals",
    "grants",
    "rake_collected",
    "owed_to_players",
    "tournament_fees",
    "guarantees",
    "house_funding",
)
_BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel misreads accents."""


def takings_csv(report: GetReportResponse) -> str:
    """Hands and rake sum to the totals: a day's own row has only the rake that no stake has."""

    def rows() -> Iterator[Sequence[object]]:
        zone = report.time_zone
        yield ("day", "time_zone", "room", "stake", "hands", "players", "rake", *_PAYMENTS)
        for day in report.days:
            for each in day.stakes:
                play = (_as_text(each.room_id), each.stake, each.hands, each.players, each.rake)
                yield (day.day, zone, *play, *[""] * len(_PAYMENTS))
            yield (
                day.day,
                zone,
                "",
                "",
                "",
                day.players,
                day.tournament_fees or "",
                *(getattr(day, n) for n in _PAYMENTS),
            )

    return _BYTE_ORDER_MARK + _written(rows())


def shares_csv(page: ListRakeSharesResponse, *, first: bool) -> str:
    rows = (
        (each.player.player_id, _as_text(each.player.name), each.hands, each.rake)
        for each in page.shares
    )
    headings = _BYTE_ORDER_MARK + _written([("player_id", "name", "hands", "rake")])
    return headings * first + _written(rows)


def _as_text(text: str) -> str:
    """Whatever can start a formula, a number or a date is no letter."""
    return text if not text or text[0].isalpha() else f"'{text}"


def _written(rows: Iterable[Sequence[object]]) -> str:
    # Quoted, as a spreadsheet that splits at semicolons would otherwise find a cell inside a name.
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return file.getvalue()
