"""The auditor's calls."""

from collections.abc import AsyncGenerator, Sequence
from typing import TypeVar

from riverlog.cardroom.views import picture_of
from riverlog.errors import invalid
from riverlog.ids import check_table_id, table_not_found
from riverlog.v1 import audit_pb2 as pb
from riverlog.v1.history_pb2 import HandFilter
from riverlog_audit.api.concurrency_limit import ConcurrencyLimit
from riverlog_audit.history.card_access_log import CardAccessLog
from riverlog_audit.history.hand_reader import HandReader
from riverlog_audit.history.table_replay import replay_table
from riverlog_audit.index.indexer import Indexer
from riverlog_audit.index.search import check_filter, select
from riverlog_audit.log.source import LogSource
from riverlog_audit.player_names import PlayerNames
from riverlog_audit.reports.chip_flows import rank_flows
from riverlog_audit.reports.shuffle_bias import measure_bias
from riverlog_audit.store.findings import PostgresFindingStore
from riverlog_audit.verify.checkpoint_reader import CheckpointReader
from riverlog_audit.verify.checkpointer import Checkpointer
from riverlog_audit.verify.evidence import EvidenceSource
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token

_LAST = (1 << 63) - 1

T = TypeVar("T")


def _before(token: str) -> int:
    return int(read_page_token(token, r"(\d{1,18})")[0]) if token else _LAST


def _split(found: Sequence[tuple[int, T]], most: int) -> tuple[list[T], str]:
    token = page_token(found[most - 1][0]) if len(found) > most else ""
    return [row for _, row in found[:most]], token


class AuditService:
    def __init__(
        self,
        database: Database,
        log_source: LogSource,
        indexer: Indexer,
        hand_reader: HandReader,
        evidence: EvidenceSource,
        checkpointer: Checkpointer,
        checkpoints: CheckpointReader,
        findings: PostgresFindingStore,
        names: PlayerNames,
        card_access_log: CardAccessLog,
    ) -> None:
        self._database = database
        self._log_source = log_source
        self._indexer = indexer
        self._hand_reader = hand_reader
        self._evidence = evidence
        self._checkpointer = checkpointer
        self._checkpoints = checkpoints
        self._findings = findings
        self._names = names
        self._card_access_log = card_access_log
        self._long_calls = ConcurrencyLimit("audits", in_all=4, per_caller=4)

    async def get_table_at(
        self, request: pb.GetTableAtRequest, caller: Caller
    ) -> pb.GetTableAtResponse:
        check_table_id(request.table_id)
        with self._long_calls.admit(caller):
            state, time_ms = await replay_table(
                self._database, self._log_source, request.table_id, min(request.seq or _LAST, _LAST)
            )
        if not state.seq:
            raise table_not_found()
        if state.seq < request.seq:
            raise invalid("seq", f"The table's last event is {state.seq}.", state.seq)
        update = picture_of(state).update
        update.first_seq, update.snapshot, update.time_ms = 1, True, time_ms
        profiles = await self._names.of((seat.player_id for seat in update.table.seats), caller)
        for seat in update.table.seats:
            seat.name, seat.bot = profiles[seat.player_id].name, profiles[seat.player_id].bot
        return pb.GetTableAtResponse(update=update)

    async def read_evidence(
        self, request: pb.ReadEvidenceRequest, caller: Caller
    ) -> AsyncGenerator[pb.ReadEvidenceResponse, None]:
        check_filter(
            HandFilter(table_id=request.table_id, from_ms=request.from_ms, to_ms=request.to_ms)
        )
        if 0 < request.to_ms <= request.from_ms:
            raise invalid("to_ms", "A period must end after it starts.")
        with self._long_calls.admit(caller):
            await self._card_access_log.record(caller, request)
            async for records in self._evidence.read(request):
                if records:
                    yield pb.ReadEvidenceResponse(records=records)

    async def read_checkpoints(
        self, request: pb.ReadCheckpointsRequest, caller: Caller
    ) -> AsyncGenerator[pb.ReadCheckpointsResponse, None]:
        await self._checkpointer.sign_now()
        async for checkpoint in self._checkpoints.after(min(request.after_number, _LAST)):
            yield pb.ReadCheckpointsResponse(checkpoint=checkpoint)

    async def get_public_keys(
        self, _request: pb.GetPublicKeysRequest, caller: Caller
    ) -> pb.GetPublicKeysResponse:
        return pb.GetPublicKeysResponse(public_keys=self._checkpoints.public_keys)

    async def list_findings(
        self, request: pb.ListFindingsRequest, caller: Caller
    ) -> pb.ListFindingsResponse:
        most = page_size(request.page_size)
        findings, token = _split(
            await self._findings.page(_before(request.page_token), most + 1), most
        )
        return pb.ListFindingsResponse(findings=findings, next_page_token=token)

    async def list_looks(
        self, request: pb.ListLooksRequest, caller: Caller
    ) -> pb.ListLooksResponse:
        most = page_size(request.page_size)
        looks, token = _split(
            await self._card_access_log.page(_before(request.page_token), most + 1), most
        )
        await self._names.fill_in([look.auditor for look in looks], caller)
        return pb.ListLooksResponse(looks=looks, next_page_token=token)

    async def test_shuffle(
        self, request: pb.TestShuffleRequest, caller: Caller
    ) -> pb.TestShuffleResponse:
        if request.filter.min_pot or request.filter.max_pot:
            raise invalid(
                "filter", "A pot's size depends on the cards, so it cannot pick hands here."
            )
        wanted = await select(request.filter, self._names, caller)
        with self._long_calls.admit(caller):
            await self._indexer.caught_up(wanted.table_id)
            return await measure_bias(self._database, self._hand_reader, wanted)

    async def rank_flows(
        self, request: pb.RankFlowsRequest, caller: Caller
    ) -> pb.RankFlowsResponse:
        wanted = await select(request.filter, self._names, caller)
        with self._long_calls.admit(caller):
            await self._indexer.caught_up(wanted.table_id)
            flows = await rank_flows(self._database, wanted, page_size(request.pairs))
        await self._names.fill_in(
            [who for flow in flows for who in (flow.giver, flow.taker)], caller
        )
        return pb.RankFlowsResponse(flows=flows)
