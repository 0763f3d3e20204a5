"""The queue of cases: one for each signal and pair."""

from collections.abc import Sequence
from typing import LiteralString

from riverlog.clock import Clock
from riverlog.errors import not_found
from riverlog.v1 import integrity_pb2 as pb
from riverlog_audit.integrity.signals import Lead
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token

MAX_CHANGES_SHOWN = 20

_NOTE = f"""
    INSERT INTO cases (signal, first_id, second_id, score, chances, times, expected, hand_ids,
        opened_ms, status)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, {pb.CASE_STATUS_OPEN})
    ON CONFLICT (first_id, second_id, signal) DO UPDATE SET
        (score, chances, times, expected, hand_ids) = (
            excluded.score, excluded.chances, excluded.times, excluded.expected, excluded.hand_ids
        ),
        status = CASE
            WHEN cases.status = {pb.CASE_STATUS_CLEARED} AND excluded.score > 2 * cases.judged_score
            THEN excluded.status ELSE cases.status
        END
    WHERE (excluded.score, excluded.times) > (cases.score, cases.times)
"""
_CONDITIONS: dict[str, LiteralString] = {
    "status": "status = %(status)s",
    "signal": "signal = %(signal)s",
    "player_id": "%(player_id)s IN (first_id, second_id)",
}
_FIELDS = (
    "case_id",
    "signal",
    "status",
    "score",
    "chances",
    "times",
    "expected",
    "hand_ids",
    "opened_ms",
)


class Cases:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    async def note(self, leads: Sequence[Lead]) -> None:
        now_ms = self._clock.now_ms()
        async with self._database.transaction() as connection:
            await connection.cursor().executemany(
                _NOTE, [(*lead, now_ms) for lead in sorted(leads)]
            )

    async def page(self, request: pb.ListCasesRequest) -> pb.ListCasesResponse:
        """Without names."""
        most, token = page_size(request.page_size), request.page_token
        skip = int(read_page_token(token, r"(\d{1,9})")[0]) if token else 0
        values = {field: value for field in _CONDITIONS if (value := getattr(request, field))}
        found = await self._database.fetch(
            f"""
            SELECT first_id, second_id, (
                SELECT json_agg(json_build_array(time_ms, actor_id, status, why) ORDER BY change_id)
                FROM (
                    SELECT * FROM case_changes WHERE case_id = cases.case_id
                    ORDER BY change_id DESC LIMIT {MAX_CHANGES_SHOWN}
                ) latest
            ), {", ".join(_FIELDS)}
            FROM cases WHERE {" AND ".join(["true", *(_CONDITIONS[field] for field in values)])}
            ORDER BY score DESC, case_id OFFSET %(skip)s LIMIT %(most)s
            """,
            {**values, "skip": skip, "most": most + 1},
        )
        page = pb.ListCasesResponse(next_page_token=page_token(skip + most) * (len(found) > most))
        for first_id, second_id, changes, *rest in found[:most]:
            case = page.cases.add(**dict(zip(_FIELDS, rest, strict=True)))
            case.first.player_id, case.second.player_id = first_id, second_id
            for time_ms, actor_id, status, why in changes or ():
                case.changes.add(time_ms=time_ms, status=status, why=why).by.player_id = actor_id
        return page

    async def set_status(
        self, case_id: int, status: pb.CaseStatus.ValueType, actor_id: str, why: str
    ) -> None:
        if not await self._database.fetch(
            """
            WITH changed AS (
                UPDATE cases SET status = %s, judged_score = score WHERE case_id = %s
                    RETURNING case_id, status
            )
            INSERT INTO case_changes (case_id, status, time_ms, actor_id, why)
            SELECT case_id, status, %s, %s, %s FROM changed RETURNING 1
            """,
            (status, case_id, self._clock.now_ms(), actor_id, why),
        ):
            raise not_found("case_id", "case")
