"""The calls for the queue of cases."""

from riverlog.clock import Clock
from riverlog.errors import invalid
from riverlog.text import read_why
from riverlog.v1 import integrity_pb2 as pb
from riverlog.v1.history_pb2 import HandFilter
from riverlog_audit.api.concurrency_limit import ConcurrencyLimit
from riverlog_audit.index.indexer import Indexer
from riverlog_audit.index.search import check_filter
from riverlog_audit.integrity.cases import Cases
from riverlog_audit.integrity.scan import IntegrityScan
from riverlog_audit.player_names import PlayerNames
from riverlog_runtime.rpc.callers import Caller


class IntegrityService:
    def __init__(
        self, cases: Cases, scan: IntegrityScan, indexer: Indexer, names: PlayerNames, clock: Clock
    ) -> None:
        self._cases = cases
        self._scan = scan
        self._indexer = indexer
        self._names = names
        self._clock = clock
        self._scans = ConcurrencyLimit("scans", in_all=1, per_caller=1)

    async def list_cases(
        self, request: pb.ListCasesRequest, caller: Caller
    ) -> pb.ListCasesResponse:
        check_filter(HandFilter(player_id=request.player_id))
        page = await self._cases.page(request)
        profiles = [each for case in page.cases for each in (case.first, case.second)]
        profiles += [change.by for case in page.cases for change in case.changes]
        await self._names.fill_in(profiles, caller)
        return page

    async def scan_hands(
        self, request: pb.ScanHandsRequest, caller: Caller
    ) -> pb.ScanHandsResponse:
        check_filter(HandFilter(to_ms=request.to_ms))
        now_ms = self._clock.now_ms()
        with self._scans.admit(caller):
            await self._indexer.caught_up()
            return await self._scan.scan(min(request.to_ms or now_ms, now_ms))

    async def set_case_status(
        self, request: pb.SetCaseStatusRequest, caller: Caller
    ) -> pb.SetCaseStatusResponse:
        if not request.status or request.status not in pb.CaseStatus.values():
            raise invalid("status", "A case is open, investigating, cleared or confirmed.")
        await self._cases.set_status(
            request.case_id, request.status, caller.player_id, read_why(request.why)
        )
        return pb.SetCaseStatusResponse()
