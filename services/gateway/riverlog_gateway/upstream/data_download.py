"""The public `DownloadService`: asks each service as the player, and joins the answers."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from riverlog.errors import Refusal
from riverlog.internal.v1.directory_pb2 import GetPersonalDataRequest
from riverlog.internal.v1.directory_pb2_grpc import DirectoryServiceStub
from riverlog.v1 import care_pb2, history_pb2, reports_pb2, tournament_pb2, wallet_pb2
from riverlog.v1.care_pb2_grpc import LimitServiceStub
from riverlog.v1.errors_pb2 import REASON_RATE_LIMITED
from riverlog.v1.history_pb2_grpc import HistoryServiceStub
from riverlog.v1.reports_pb2_grpc import ReportServiceStub
from riverlog.v1.tournament_pb2_grpc import TournamentServiceStub
from riverlog.v1.wallet_pb2_grpc import WalletServiceStub
from riverlog_gateway.auth.streams import Streams
from riverlog_gateway.upstream.clients import Upstream
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.paging import MAX_PAGE_SIZE

MAX_DOWNLOADS = 8

_TIMEOUT_S = 60.0
_LASTS_MS = 3_600_000


def _json(message: Message) -> str:
    plain = MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return json.dumps(plain, ensure_ascii=False)


class DownloadService:
    def __init__(
        self,
        lobby: Upstream,
        wallet: Upstream,
        audit: Upstream,
        tournaments: Upstream | None,
        streams: Streams,
    ) -> None:
        self._lobby = lobby
        self._wallet = wallet
        self._audit = audit
        self._tournaments = tournaments
        self._streams = streams
        self._downloading: set[str] = set()

    async def download_data(
        self, _: care_pb2.DownloadDataRequest, caller: Caller
    ) -> AsyncGenerator[care_pb2.DownloadDataResponse, None]:
        if caller.player_id in self._downloading or len(self._downloading) >= MAX_DOWNLOADS:
            message = "Too many downloads are running; try again when one has ended."
            raise Refusal(REASON_RATE_LIMITED, message, limit=1_000)
        endings: list[Refusal] = []
        self._downloading.add(caller.player_id)
        try:
            # It cannot resume, so it outlasts its token, though not its session.
            with self._streams.open(
                caller._replace(expires_ms=caller.expires_ms + _LASTS_MS), endings.append
            ):
                async with aclosing(self._pieces(caller)) as pieces:
                    async for text in pieces:
                        if endings:
                            raise endings[0]
                        yield care_pb2.DownloadDataResponse(text=text)
        finally:
            self._downloading.discard(caller.player_id)

    async def _pieces(self, caller: Caller) -> AsyncGenerator[str, None]:
        lobby, wallet, audit = self._lobby, self._wallet, self._audit
        metadata = lobby.credential.metadata(caller)

        async def ask(upstream: Upstream, method: Any, request: Message) -> Any:
            return await upstream.answer(method(request, metadata=metadata, timeout=_TIMEOUT_S))

        async def listed(
            name: str, upstream: Upstream, method: Any, request: Any
        ) -> AsyncGenerator[str, None]:
            """The `entries` of every page, as one member of the object."""
            before = f'"{name}": [\n'
            while True:
                page = await ask(upstream, method, request)
                text = before + ",\n".join(map(_json, page.entries))
                if not page.next_page_token:
                    yield text + "],\n"
                    return
                yield text
                request.page_token, before = page.next_page_token, ",\n"

        wallets, directory = WalletServiceStub(wallet.channel), DirectoryServiceStub(lobby.channel)
        own = await ask(lobby, directory.GetPersonalData, GetPersonalDataRequest())
        balance = await ask(wallet, wallets.GetBalance, wallet_pb2.GetBalanceRequest())
        limits = await ask(
            wallet, LimitServiceStub(wallet.channel).GetLimits, care_pb2.GetLimitsRequest()
        )
        results = await ask(
            audit, ReportServiceStub(audit.channel).GetResults, reports_pb2.GetResultsRequest()
        )
        yield f'{own.json.removesuffix("}")},\n"balance": {_json(balance.balance)},\n'
        yield f'"limits": [{", ".join(map(_json, limits.limits))}],\n"results": {_json(results)},\n'

        if tournaments := self._tournaments:
            list_entries = TournamentServiceStub(tournaments.channel).ListEntries
            entries = tournament_pb2.ListEntriesRequest(page_size=MAX_PAGE_SIZE)
            async for text in listed("tournament_entries", tournaments, list_entries, entries):
                yield text
        statement = wallet_pb2.GetStatementRequest(page_size=MAX_PAGE_SIZE)
        async for text in listed("statement", wallet, wallets.GetStatement, statement):
            yield text

        yield '"hands_as_phh": "'
        export = history_pb2.ExportHandsRequest(format=history_pb2.EXPORT_FORMAT_PHH)
        call = HistoryServiceStub(audit.channel).ExportHands(export, metadata=metadata)
        try:
            while isinstance(
                piece := await audit.answer(call.read()), history_pb2.ExportHandsResponse
            ):
                yield json.dumps(piece.text, ensure_ascii=False)[1:-1]
        finally:
            call.cancel()
        yield '"}\n'
