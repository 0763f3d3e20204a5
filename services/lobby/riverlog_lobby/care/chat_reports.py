"""Reported chat. Each replica holds the last minutes of all chat in memory, and only there.

A report names a line, and the words come from that memory, so that no reporter can make them up or
leave out their own part.
"""

from collections import deque

from cachetools import TTLCache

from riverlog.clock import Clock
from riverlog.errors import Refusal, invalid, not_found
from riverlog.text import read_why
from riverlog.v1 import support_pb2 as pb
from riverlog.v1.care_pb2 import ReportChatRequest
from riverlog.v1.errors_pb2 import REASON_NOT_FOUND, REASON_TOO_MANY
from riverlog.v1.table_pb2 import ChatLine
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token

REMEMBERED_S = 600
MAX_TABLES = 10_000
MAX_LINES_PER_TABLE = 100
LINES_AROUND = 5
MAX_REPORTS_A_DAY = 20


def _key_of(line: ChatLine | ReportChatRequest) -> str:
    return f"{line.table_id}/{line.player_id}/{line.command_id}"


class ChatReports:
    def __init__(self, store: PasswordStore, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._recent = TTLCache[str, deque[bytes]](MAX_TABLES, REMEMBERED_S, clock.monotonic_s)

    def hear(self, data: bytes) -> None:
        line = ChatLine.FromString(data)
        line.ClearField("name")  # Names can be erased, so they are looked up when they are shown.
        line.DiscardUnknownFields()
        lines = self._recent.get(line.table_id) or deque(maxlen=MAX_LINES_PER_TABLE)
        lines.append(line.SerializeToString())
        self._recent[line.table_id] = lines

    async def add(self, reporter_id: str, request: ReportChatRequest) -> None:
        why, key = request.why.strip() and read_why(request.why), _key_of(request)
        if request.player_id == reporter_id:
            raise invalid("player_id", "You cannot report your own line.")
        oldest_ms = self._clock.now_ms() - REMEMBERED_S * 1000
        heard = map(ChatLine.FromString, self._recent.get(request.table_id, ()))
        recent = {_key_of(line): line for line in heard if line.time_ms > oldest_ms}
        if key not in recent:
            message = "There is no such line among the table's recent chat."
            raise Refusal(REASON_NOT_FOUND, message, field="command_id")
        place = list(recent).index(key)
        first = max(0, place - LINES_AROUND)
        lines = list(recent.values())[first : place + LINES_AROUND + 1]
        async with self._store.connection() as connection, connection.transaction():
            await connection.lock_player(reporter_id)
            await _check_rate(connection, reporter_id, key)
            await connection.fetch(
                """
                INSERT INTO chat_reports (reporter_id, why, line_key, reported_line, lines,
                    speaker_ids)
                VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
                """,
                (
                    *(reporter_id, why, key, place - first),
                    [line.SerializeToString() for line in lines],
                    [line.player_id for line in lines],
                ),
            )

    async def page(self, request: pb.ListChatReportsRequest) -> pb.ListChatReportsResponse:
        most, token = page_size(request.page_size), request.page_token
        mark = int(read_page_token(token, r"(\d{1,18})")[0]) if token else 10**18 * request.closed
        chosen = (
            "closed_at IS NOT NULL AND report_id < %s ORDER BY report_id DESC"
            if request.closed
            else "closed_at IS NULL AND report_id > %s ORDER BY report_id"
        )
        found = await self._store.fetch(
            f"""
            SELECT report_id, epoch_ms(created_at), why, reported_line, outcome, reporter_id,
                lines, speaker_ids
            FROM chat_reports WHERE {chosen} LIMIT %s
            """,
            (mark, most + 1),
        )
        players = await self._store.find_players(
            list({i for row in found for i in (row[5], *row[7])})
        )
        page = pb.ListChatReportsResponse()
        for mark, time_ms, why, place, outcome, reporter_id, lines, _ in found[:most]:
            report = page.reports.add(report_id=mark, time_ms=time_ms, why=why, outcome=outcome)
            report.reported_line = place
            report.reporter.CopyFrom(players[reporter_id].profile())
            for line in map(ChatLine.FromString, lines):
                line.name = players[line.player_id].name if line.player_id in players else ""
                report.lines.append(line)
        if len(found) > most:
            page.next_page_token = page_token(mark)
        return page

    async def close(self, connection: PasswordConnection, report_id: int, outcome: str) -> None:
        if not await connection.fetch(
            """
            UPDATE chat_reports SET outcome = %s, closed_at = coalesce(closed_at, now())
            WHERE report_id = %s RETURNING 1
            """,
            (outcome, report_id),
        ):
            raise not_found("report_id", "report")


async def _check_rate(connection: PasswordConnection, reporter_id: str, key: str) -> None:
    [(count,)] = await connection.fetch(
        """
        SELECT count(*) FROM chat_reports
        WHERE reporter_id = %s AND line_key <> %s AND created_at > now() - interval '1 day'
        """,
        (reporter_id, key),
    )
    if count >= MAX_REPORTS_A_DAY:
        message = f"You have made {MAX_REPORTS_A_DAY} reports in a day, the most allowed."
        raise Refusal(REASON_TOO_MANY, message, limit=MAX_REPORTS_A_DAY)
