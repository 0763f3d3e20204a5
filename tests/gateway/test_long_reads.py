"""An auditor's read of a large log outlasts the token that began it, but not the session."""

import asyncio
from types import SimpleNamespace

import pytest

from riverlog.clock import SystemClock
from riverlog.errors import Refusal
from riverlog.v1 import account_pb2, errors_pb2, history_pb2
from riverlog_gateway.auth.streams import Streams
from riverlog_gateway.upstream.forwarding import Forwarder
from riverlog_runtime.rpc.callers import Caller

CLOCK = SystemClock()


class SlowExport:
    """Each frame takes longer than the caller's token has left."""

    def read(self):
        self.reading = asyncio.create_task(asyncio.sleep(0.05, b"hands"))
        return self.reading

    def cancel(self):
        self.reading.cancel()


def export_for(role):
    limits = SimpleNamespace(max_streams=9, max_streams_per_player=9, token_wait_s=9)
    upstream = SimpleNamespace(
        channel=SimpleNamespace(
            unary_unary=lambda _: None, unary_stream=lambda _: lambda *_, **__: SlowExport()
        ),
        credential=SimpleNamespace(metadata=lambda _: ()),
        answer=lambda reading: reading,
    )
    streams, service = (
        Streams(limits, None, CLOCK),
        history_pb2.DESCRIPTOR.services_by_name["HistoryService"],
    )
    caller = Caller("someone", role, "session", expires_ms=CLOCK.now_ms())
    request = history_pb2.ExportHandsRequest()
    return streams, Forwarder(service, upstream, streams, CLOCK).export_hands(request, caller)


async def test_a_players_export_ends_with_the_token():
    _, frames = export_for(account_pb2.ROLE_PLAYER)
    with pytest.raises(Refusal) as ended:
        await anext(frames)
    assert ended.value.reason == errors_pb2.REASON_TOKEN_EXPIRED


async def test_an_auditors_export_ends_only_with_the_session():
    streams, frames = export_for(account_pb2.ROLE_AUDITOR)
    assert await anext(frames) == b"hands"
    asyncio.get_running_loop().call_soon(streams.end_session, "session")
    with pytest.raises(Refusal) as ended:
        await anext(frames)
    assert ended.value.reason == errors_pb2.REASON_TOKEN_INVALID
