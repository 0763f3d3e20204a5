"""The calls for reports."""

from zoneinfo import ZoneInfo

from riverlog.clock import Clock
from riverlog.errors import invalid
from riverlog.v1 import reports_pb2 as pb
from riverlog.v1.history_pb2 import HandFilter
from riverlog_audit.api.concurrency_limit import ConcurrencyLimit
from riverlog_audit.index.indexer import Indexer
from riverlog_audit.index.search import select
from riverlog_audit.player_names import PlayerNames
from riverlog_audit.reports.period import read_period
from riverlog_audit.reports.player_results import rake_shares, results_of
from riverlog_audit.reports.spreadsheet import shares_csv, takings_csv
from riverlog_audit.reports.takings import report_takings
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.paging import DEFAULT_PAGE_SIZE, page_token, read_page_token

MAX_SHARES = 10_000


class ReportService:
    def __init__(
        self, database: Database, indexer: Indexer, names: PlayerNames, zone: ZoneInfo, clock: Clock
    ) -> None:
        self._database = database
        self._indexer = indexer
        self._names = names
        self._zone = zone
        self._clock = clock
        self._reports = ConcurrencyLimit("reports", in_all=3, per_caller=3)
        self._results = ConcurrencyLimit("reports of results", in_all=4, per_caller=2)

    async def get_report(
        self, request: pb.GetReportRequest, caller: Caller
    ) -> pb.GetReportResponse:
        period = read_period(request.period, self._zone, self._clock.now_ms() + 1)
        with self._reports.admit(caller):
            await self._indexer.caught_up()
            report = await report_takings(self._database, period)
        if request.csv:
            report.csv = takings_csv(report)
        return report

    async def list_rake_shares(
        self, request: pb.ListRakeSharesRequest, caller: Caller
    ) -> pb.ListRakeSharesResponse:
        period, token = (
            read_period(request.period, self._zone, self._clock.now_ms() + 1),
            request.page_token,
        )
        skip, to_ms = (
            map(int, read_page_token(token, r"(\d{1,9})/(\d{1,15})"))
            if token
            else (0, period.to_ms)
        )
        if (most := request.page_size or DEFAULT_PAGE_SIZE) > MAX_SHARES:
            raise invalid("page_size", f"A page holds at most {MAX_SHARES:,} rows.", MAX_SHARES)
        hands = HandFilter(player_id=request.player_id, from_ms=period.from_ms, to_ms=max(to_ms, 1))
        wanted = await select(hands, self._names, caller)
        with self._reports.admit(caller):
            await self._indexer.caught_up()
            page = await rake_shares(self._database, wanted, skip, most + 1)
        if len(page.shares) > most:
            del page.shares[most:]
            page.next_page_token = page_token(skip + most, to_ms)
        await self._names.fill_in((share.player for share in page.shares), caller)
        page.time_zone = period.zone.key
        if request.csv:
            page.csv = shares_csv(page, first=not token)
        return page

    async def get_results(
        self, request: pb.GetResultsRequest, caller: Caller
    ) -> pb.GetResultsResponse:
        wanted = await select(request.filter, self._names, caller)
        if not wanted.filter.player_id:
            raise invalid("filter.player_id", "Results are one player's; give their id.")
        with self._results.admit(caller):
            await self._indexer.nearly_caught_up(wanted.table_id)
            return await results_of(self._database, wanted)
