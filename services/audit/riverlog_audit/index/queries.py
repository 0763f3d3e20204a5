"""The SQL that picks hands from the index.

Hands are in the order of their `Key`. No index holds all of it, so a page is cut from an index with
whatever ties with its last hand, and then sorted. A player's hands are found by `player_hours`,
among those of each table where they played in each hour.
"""

from typing import Any, LiteralString, NamedTuple

from riverlog.ids import is_id
from riverlog.v1.history_pb2 import HandFilter
from riverlog_audit.index.packing import HOUR_MS, LAST_MS, MINUTE, MINUTE_MS, PLAYERS, pack_id

PAGE_SETTINGS: LiteralString = "SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off"
"""For `page_of_hands`. Most tables have few hands, so the planner would fetch all of a table's by a
bitmap and sort them. And it would spend longer on compiling the walk than the walk takes."""

_COLUMNS = """
    h.ended_ms, h.number, h.first_seq, h.pot, h.stake, h.span, h.table_id, h.room_id, h.player_ids,
    h.results, h.tallies, h.actions, h.tournament_id
"""
_CONDITIONS: dict[str, LiteralString] = {
    "from_ms": "h.ended_ms >= %(from_ms)s",
    "to_ms": "h.ended_ms < %(to_ms)s",
    "min_pot": "h.pot >= %(min_pot)s",
    "max_pot": "h.pot <= %(max_pot)s",
}
_AT_TABLE = f"h.table_id = %(table_id)s AND {MINUTE} BETWEEN %(first_minute)s AND %(last_minute)s"
_IN_HOUR = f"""
    h.table_id = played.table_id
    AND {MINUTE} BETWEEN greatest(played.hour * 60, %(first_minute)s)
        AND least(played.hour * 60 + 59, %(last_minute)s)
"""
_DEALT_IN = (
    f"EXISTS (SELECT FROM ({PLAYERS}) player WHERE player_id = ANY(%(player_ids)s::bytea[]))"
)

Query = tuple[LiteralString, dict[str, Any]]


class Key(NamedTuple):
    """The order of hands. Several of one table can end in the same millisecond."""

    ended_ms: int
    first_seq: int
    hand_id: str


class Selection(NamedTuple):
    """A filter whose players have been looked up."""

    filter: HandFilter
    player_ids: list[str] | None
    """Only hands that one of these was dealt into. None lets all through."""
    cash_only: bool = False
    """For whatever adds up WIN, which a tournament's chips are not."""

    @property
    def table_id(self) -> str:
        """The one table that its hands can be from, if there is one."""
        return self.filter.table_id or self.filter.hand_id.partition("-")[0]


def all_hands(wanted: Selection) -> Query:
    """Rows of `hands`, each once and in no order. The values include `player_ids`, packed."""
    where, values = _conditions(wanted)
    if wanted.player_ids is None or wanted.filter.hand_id:
        return f"SELECT h.* FROM hands h WHERE {where}", values
    query = f"""
        SELECT h.* FROM (
            SELECT DISTINCT hour, table_id FROM player_hours
            WHERE player_id = ANY(%(player_ids)s::bytea[]) AND {_hours(wanted)}
        ) played, LATERAL (SELECT * FROM hands h WHERE {_IN_HOUR} AND {where} OFFSET 0) h
    """
    return query, values


def page_of_hands(wanted: Selection, most: int, after: Key | None, newest_first: bool) -> Query:
    """The columns of an `Entry`, for the first hands beyond `after`."""
    direction: LiteralString = "DESC" if newest_first else "ASC"
    beyond: LiteralString = "<" if newest_first else ">"
    if after is not None:
        wanted = _not_before(wanted, after, newest_first)
    where, values = _conditions(wanted)
    values["most"] = most
    if after is not None:
        where += f" AND (h.ended_ms, h.first_seq, h.table_id) {beyond} (%(ms)s, %(seq)s, %(at)s)"
        values |= {"ms": after.ended_ms, "seq": after.first_seq, "at": pack_id(after.hand_id[:16])}
    by_time = f"ORDER BY h.ended_ms {direction} FETCH FIRST (%(most)s) ROWS WITH TIES"
    # The subquery hides the page's size from the planner, which would read and sort all of a
    # table's hands wherever it expected no more than a page of them.
    by_minute = f"ORDER BY {MINUTE} {direction} FETCH FIRST (SELECT %(most)s) ROWS WITH TIES"
    page = f"""
        ORDER BY h.ended_ms {direction}, h.first_seq {direction}, h.table_id {direction}
        LIMIT %(most)s
    """
    if wanted.filter.hand_id:
        found = f"SELECT * FROM hands h WHERE {where}"
    elif wanted.player_ids is None:
        cut = by_minute if wanted.filter.table_id else by_time
        found = f"SELECT * FROM hands h WHERE {where} {cut}"
    else:
        # Hour by hour until there are enough: the planner is left no way to read them all.
        values["start"] = values["last_hour"] + 1 if newest_first else values["first_hour"] - 1
        found = f"""
            WITH RECURSIVE walk (hour, earlier, found) AS (
                SELECT %(start)s::integer, 0, ARRAY[]::hands[]
                UNION ALL
                SELECT next.hour, walk.earlier + cardinality(walk.found), ARRAY(
                    SELECT h::hands FROM (
                        SELECT DISTINCT hour, table_id FROM player_hours
                        WHERE player_id = ANY(%(player_ids)s::bytea[]) AND hour = next.hour
                            AND {_table(wanted)}
                    ) played, LATERAL (
                        SELECT * FROM hands h WHERE {_IN_HOUR} AND {where} {by_minute}
                    ) h {page}
                )
                FROM walk, LATERAL (
                    SELECT own.hour FROM unnest(%(player_ids)s::bytea[]) wanted, LATERAL (
                        SELECT hour FROM player_hours
                        WHERE player_id = wanted AND hour {beyond} walk.hour AND {_hours(wanted)}
                        ORDER BY hour {direction} LIMIT 1
                    ) own ORDER BY own.hour {direction} LIMIT 1
                ) next
                WHERE walk.earlier + cardinality(walk.found) < %(most)s
            )
            SELECT h.* FROM walk, unnest(walk.found) h
        """
    return f"SELECT {_COLUMNS} FROM ({found}) h {page}", values


def _not_before(wanted: Selection, after: Key, newest_first: bool) -> Selection:
    """With the period narrowed to what is left, so that an index is entered at the right place."""
    left = HandFilter()
    left.CopyFrom(wanted.filter)
    if newest_first:
        left.to_ms = min(left.to_ms or LAST_MS, after.ended_ms + 1)
    else:
        left.from_ms = max(left.from_ms, after.ended_ms)
    return wanted._replace(filter=left)


def _conditions(wanted: Selection) -> Query:
    """What a row `h` of `hands` must meet."""
    asked = wanted.filter
    values = {field: value for field in _CONDITIONS if (value := getattr(asked, field))}
    conditions: list[LiteralString] = ["true", *(_CONDITIONS[field] for field in values)]
    first_ms, last_ms = min(asked.from_ms, LAST_MS), min(asked.to_ms or LAST_MS, LAST_MS) - 1
    values |= {
        "first_minute": first_ms // MINUTE_MS,
        "last_minute": last_ms // MINUTE_MS,
        "first_hour": first_ms // HOUR_MS,
        "last_hour": last_ms // HOUR_MS,
        "player_ids": None,
    }
    if asked.table_id:
        conditions.append(_AT_TABLE)
        values["table_id"] = pack_id(asked.table_id)
    if asked.tournament_id:
        conditions.append("h.tournament_id = %(tournament_id)s")
        values["tournament_id"] = pack_id(asked.tournament_id)
    if wanted.cash_only:
        conditions.append("h.tournament_id IS NULL")
    if asked.hand_id:
        table_id, number = asked.hand_id.split("-")
        conditions.append("h.table_id = %(hand_table_id)s AND h.number = %(number)s")
        # No hand's id has a leading zero.
        values["number"] = -1 if number.startswith("0") else int(number)
        values["hand_table_id"] = pack_id(table_id)
    if wanted.player_ids is not None:
        conditions.append(_DEALT_IN)
        values["player_ids"] = [pack_id(each) for each in wanted.player_ids if is_id(each)]
    return " AND ".join(conditions), values


def _table(wanted: Selection) -> LiteralString:
    return "table_id = %(table_id)s" if wanted.filter.table_id else "true"


def _hours(wanted: Selection) -> LiteralString:
    """What a row of `player_hours` must meet, but for its player."""
    return f"hour BETWEEN %(first_hour)s AND %(last_hour)s AND {_table(wanted)}"
