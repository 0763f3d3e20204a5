"""The calls for a player's limits."""

from riverlog.errors import check_amount, invalid
from riverlog.v1 import care_pb2 as pb
from riverlog_runtime.rpc.callers import Caller
from riverlog_wallet.ids import player_not_found, signed_in, whose
from riverlog_wallet.ledger.accounts import lock_wallet
from riverlog_wallet.ledger.player_limits import WINDOWS_MS, changed, measure
from riverlog_wallet.ledger.posting import Ledger, Posting
from riverlog_wallet.limits import MAX_SUPPLY

_KINDS = (pb.LIMIT_KIND_DEPOSIT, pb.LIMIT_KIND_LOSS)


class LimitService:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    async def get_limits(
        self, request: pb.GetLimitsRequest, caller: Caller
    ) -> pb.GetLimitsResponse:
        player_id = whose(request.player_id, caller, "limits")
        async with self._ledger.posting() as posting:
            return pb.GetLimitsResponse(limits=await _measured(posting, player_id))

    async def set_limit(self, request: pb.SetLimitRequest, caller: Caller) -> pb.SetLimitResponse:
        player_id = signed_in(caller)
        if request.kind not in _KINDS:
            raise invalid("kind", "A limit is on deposits or on losses.")
        if request.period not in WINDOWS_MS:
            raise invalid("period", "A limit is for a day, a week or a month.")
        check_amount("amount", "A limit", request.amount, 0, MAX_SUPPLY)
        async with self._ledger.posting() as posting:
            session = posting.session
            if await lock_wallet(session, player_id) is None:
                raise player_not_found()
            stored = (await session.read_limits([player_id])).get(player_id, [])
            await session.save_limits(player_id, changed(stored, request, posting.clock.now_ms()))
            return pb.SetLimitResponse(limits=await _measured(posting, player_id))


async def _measured(posting: Posting, player_id: str) -> list[pb.Limit]:
    session, now_ms = posting.session, posting.clock.now_ms()
    stored = (await session.read_limits([player_id])).get(player_id, [])
    return [
        limit
        for kind in _KINDS
        for limit in await measure(session, player_id, stored, kind, now_ms)
    ]
