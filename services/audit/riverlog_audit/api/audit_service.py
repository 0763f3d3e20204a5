"""The auditor's calls."""

from collections.abc import AsyncGenerator, Iterable, Sequence
from typing import TypeVar

from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableState
from riverlog.cardroom.views import picture_of
from riverlog.errors import Refusal, invalid
from riverlog.fairness.bias import Tally
from riverlog.ids import check_table_id, table_not_found
from riverlog.log import FIRST_HASH, BrokenLog, read_row
from riverlog.v1 import account_pb2, errors_pb2
from riverlog.v1 import audit_pb2 as pb
from riverlog.v1.history_pb2 import HandFilter
from riverlog_audit.api.concurrency_limit import ConcurrencyLimit
from riverlog_audit.history.card_access_log import CardAccessLog
from riverlog_audit.history.hand_reader import HandReader, unreadable
from riverlog_audit.index.indexer import Indexer
from riverlog_audit.index.search import Search, check_filter, select
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.player_names import PlayerNames
from riverlog_audit.reports.chip_flows import rank_flows
from riverlog_audit.verify.checkpointer import Checkpointer
from riverlog_audit.verify.evidence import EvidenceSource
from riverlog_audit.verify.finding_log import FindingLog
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token

MAX_SHUFFLE_HANDS = 100_000

_EVENTS_PER_READ = 1_000
_LAST = (1 << 63) - 1

T = TypeVar("T")


def _require_auditor(caller: Caller) -> None:
    if caller.role != account_pb2.ROLE_AUDITOR:
        raise Refusal(errors_pb2.REASON_FORBIDDEN, "Only an auditor can make this call.")


def _before(token: str) -> int:
    return int(read_page_token(token, r"(\d{1,18})")[0]) if token else _LAST


def _split(found: Sequence[tuple[int, T]], most: int) -> tuple[list[T], str]:
    token = page_token(found[most - 1][0]) if len(found) > most else ""
    return [row for _, row in found[:most]], token


class AuditService:
    def __init__(
        self,
        database: Database,
        indexer: Indexer,
        archive: HandReader,
        source: EvidenceSource,
        checkpointer: Checkpointer,
        alarms: FindingLog,
        names: PlayerNames,
        looks: CardAccessLog,
    ) -> None:
        self._database = database
        self._indexer = indexer
        self._archive = archive
        self._source = source
        self._checkpointer = checkpointer
        self._alarms = alarms
        self._names = names
        self._looks = looks
        self._long_calls = ConcurrencyLimit("audits", in_all=4, per_caller=4)

    async def get_table_at(
        self, request: pb.GetTableAtRequest, caller: Caller
    ) -> pb.GetTableAtResponse:
        _require_auditor(caller)
        check_table_id(request.table_id)
        with self._long_calls.taken(caller):
            state, time_ms = await self._replay(request.table_id, min(request.seq or _LAST, _LAST))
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
        _require_auditor(caller)
        check_filter(
            HandFilter(table_id=request.table_id, from_ms=request.from_ms, to_ms=request.to_ms)
        )
        if 0 < request.to_ms <= request.from_ms:
            raise invalid("to_ms", "A period must end after it starts.")
        with self._long_calls.taken(caller):
            await self._looks.record(caller, request)
            async for records in self._source.read(request):
                if records:
                    yield pb.ReadEvidenceResponse(records=records)

    async def read_checkpoints(
        self, request: pb.ReadCheckpointsRequest, caller: Caller
    ) -> AsyncGenerator[pb.ReadCheckpointsResponse, None]:
        _require_auditor(caller)
        await self._checkpointer.sign_now()
        async for checkpoint in self._checkpointer.after(min(request.after_number, _LAST)):
            yield pb.ReadCheckpointsResponse(checkpoint=checkpoint)

    async def get_public_keys(
        self, _request: pb.GetPublicKeysRequest, caller: Caller
    ) -> pb.GetPublicKeysResponse:
        _require_auditor(caller)
        return pb.GetPublicKeysResponse(public_keys=self._checkpointer.public_keys)

    async def list_findings(
        self, request: pb.ListFindingsRequest, caller: Caller
    ) -> pb.ListFindingsResponse:
        _require_auditor(caller)
        most = page_size(request.page_size)
        findings, token = _split(
            await self._alarms.page(_before(request.page_token), most + 1), most
        )
        return pb.ListFindingsResponse(findings=findings, next_page_token=token)

    async def list_looks(
        self, request: pb.ListLooksRequest, caller: Caller
    ) -> pb.ListLooksResponse:
        _require_auditor(caller)
        most = page_size(request.page_size)
        looks, token = _split(await self._looks.page(_before(request.page_token), most + 1), most)
        await self._name([look.auditor for look in looks], caller)
        return pb.ListLooksResponse(looks=looks, next_page_token=token)

    async def test_shuffle(
        self, request: pb.TestShuffleRequest, caller: Caller
    ) -> pb.TestShuffleResponse:
        _require_auditor(caller)
        check_filter(request.filter)
        if request.filter.min_pot or request.filter.max_pot:
            raise invalid(
                "filter", "A pot's size depends on the cards, so it cannot pick hands here."
            )
        wanted = await select(request.filter, self._names, caller)
        tally, hands = Tally(), 0
        with self._long_calls.taken(caller):
            await self._indexer.caught_up()
            async for page in Search(self._database).pages(wanted, newest_first=True):
                for hand in await self._archive.read(page, None):
                    tally.add([hand.hole_cards[p.seat] for p in hand.started.players], hand.runout)
                if (hands := hands + len(page)) >= MAX_SHUFFLE_HANDS:
                    break
        return tally.report()

    async def rank_flows(
        self, request: pb.RankFlowsRequest, caller: Caller
    ) -> pb.RankFlowsResponse:
        _require_auditor(caller)
        check_filter(request.filter)
        wanted = await select(request.filter, self._names, caller)
        with self._long_calls.taken(caller):
            await self._indexer.caught_up()
            flows = await rank_flows(self._database, wanted, page_size(request.pairs))
        await self._name([who for flow in flows for who in (flow.giver, flow.taker)], caller)
        return pb.RankFlowsResponse(flows=flows)

    async def _name(self, profiles: Iterable[account_pb2.Profile], caller: Caller) -> None:
        nameless = list(profiles)
        named = await self._names.of((profile.player_id for profile in nameless), caller)
        for profile in nameless:
            profile.CopyFrom(named[profile.player_id])

    async def _replay(self, table_id: str, last_seq: int) -> tuple[TableState, int]:
        """From the first event, as an auditor should not rest on the table service's snapshots."""
        state, digest, time_ms = TableState(table_id), FIRST_HASH, 0
        database = await bind_to_instance(self._database)
        while found := await database.fetch(
            """
            SELECT payload, hash FROM riverlog_table.log_events
            WHERE table_id = %s AND seq > %s AND seq <= %s ORDER BY seq LIMIT %s
            """,
            (table_id, state.seq, last_seq, _EVENTS_PER_READ),
        ):
            for payload, stored_hash in found:
                try:
                    event, _, digest = read_row(digest, payload, stored_hash)
                    evolve(state, event)
                except BrokenLog as error:
                    raise unreadable(f"Event {state.seq + 1}", error) from None
                time_ms = event.time_ms
        return state, time_ms
