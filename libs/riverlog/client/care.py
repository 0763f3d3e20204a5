"""What a player can do to look after themselves and their account: `Client.care`."""

import grpc

from riverlog.client.login import Login, bearer
from riverlog.v1 import care_pb2 as pb
from riverlog.v1 import reports_pb2, security_pb2
from riverlog.v1.care_pb2_grpc import CareServiceStub, DownloadServiceStub, LimitServiceStub
from riverlog.v1.history_pb2 import HandFilter
from riverlog.v1.reports_pb2_grpc import ReportServiceStub
from riverlog.v1.security_pb2_grpc import SecurityServiceStub
from riverlog.v1.table_pb2 import ChatLine


class Care:
    """Stubs are made for each call, as a process may hold thousands of clients that make none."""

    def __init__(self, channel: grpc.aio.Channel, login: Login) -> None:
        self._channel = channel
        self._login = login

    async def choices(self) -> pb.Care:
        """The player's break, reminder and muted players."""
        return (
            await self._login.call(CareServiceStub(self._channel).GetCare, pb.GetCareRequest())
        ).care

    async def limits(self) -> list[pb.Limit]:
        """The limits in force, with what is left of each."""
        return list(
            (
                await self._login.call(
                    LimitServiceStub(self._channel).GetLimits, pb.GetLimitsRequest()
                )
            ).limits
        )

    async def set_limit(
        self, kind: pb.LimitKind.ValueType, period: pb.LimitPeriod.ValueType, amount: int | None
    ) -> list[pb.Limit]:
        """A tighter limit acts at once. A looser one, or None to remove it, acts after 24 hours."""
        request = pb.SetLimitRequest(kind=kind, period=period, amount=amount)
        return list(
            (await self._login.call(LimitServiceStub(self._channel).SetLimit, request)).limits
        )

    async def take_break(self, hours: int) -> int:
        """Stop playing after any hand in play. Returns when the break ends, which is final."""
        request = pb.TakeBreakRequest(hours=hours)
        return (await self._login.call(CareServiceStub(self._channel).TakeBreak, request)).until_ms

    async def set_reminder(self, minutes: int) -> None:
        """Reminders come on `Client.feed`. 0 turns them off."""
        await self._login.call(
            CareServiceStub(self._channel).SetReminder, pb.SetReminderRequest(minutes=minutes)
        )

    async def mute(self, player_id: str, muted: bool = True) -> None:
        """Stop getting another player's chat, or get it again."""
        request = pb.SetMutedRequest(player_id=player_id, muted=muted)
        await self._login.call(CareServiceStub(self._channel).SetMuted, request)

    async def report(self, line: ChatLine, why: str = "") -> None:
        """Send staff a line of chat from the last ten minutes."""
        request = pb.ReportChatRequest(
            table_id=line.table_id, player_id=line.player_id, command_id=line.command_id, why=why
        )
        await self._login.call(CareServiceStub(self._channel).ReportChat, request)

    async def sessions(self) -> list[security_pb2.SessionListing]:
        """Where the player is signed in."""
        request = security_pb2.ListSessionsRequest()
        return list(
            (
                await self._login.call(SecurityServiceStub(self._channel).ListSessions, request)
            ).sessions
        )

    async def end_session(self, session_id: str) -> None:
        """Sign another device out."""
        request = security_pb2.EndSessionRequest(session_id=session_id)
        await self._login.call(SecurityServiceStub(self._channel).EndSession, request)

    async def results(self, *, from_ms: int = 0, to_ms: int = 0) -> reports_pb2.GetResultsResponse:
        """Hands, net result, rake, VPIP and PFR, with points for a graph."""
        request = reports_pb2.GetResultsRequest(filter=HandFilter(from_ms=from_ms, to_ms=to_ms))
        return await self._login.call(ReportServiceStub(self._channel).GetResults, request)

    async def download(self) -> str:
        """All that is held about the player, as one JSON document. It is tried once."""
        download = DownloadServiceStub(self._channel).DownloadData
        try:
            call = download(pb.DownloadDataRequest(), metadata=bearer(self._login.token()))
            return "".join([piece.text async for piece in call])
        except grpc.aio.AioRpcError as failure:
            raise self._login.refusal_of(failure) from failure
