"""A watcher of every table who never reads, until the run is over."""

import asyncio
from contextlib import suppress

import grpc

from riverlog.client import Client
from riverlog.client.login import bearer
from riverlog.v1 import errors_pb2, table_pb2
from riverlog.v1.table_pb2_grpc import TableServiceStub
from tests.chaos.bots import Sight

_OPTIONS = (
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    # Or else gRPC would read megabytes on the watcher's behalf.
    ("grpc.http2.bdp_probe", 0),
)


class StalledWatcher:
    async def start(self, address, crowd):
        self._crowd = crowd
        async with Client(address) as client:
            await client.create_guest()
            metadata = bearer(client.access_token)
        self._channel = grpc.aio.insecure_channel(address, _OPTIONS)
        self._call = TableServiceStub(self._channel).Play(metadata=metadata, wait_for_ready=True)
        for table_id, code in list(crowd.invitations.items()):
            watch = {"table_id": table_id, "invitation_code": code}
            await self._call.write(table_pb2.PlayRequest(watch=watch))

    async def wake(self):
        """Add what had come to the crowd's record, and say whether the gateway had cut it off."""
        sights, cut_off = {}, False
        # Its answer marks the end of the backlog. The stream may have ended with its gateway.
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            await self._call.write(table_pb2.PlayRequest(heartbeat={}))
        try:
            async for frame in self._call:
                for update in frame.updates:
                    if sight := Sight.follow(sights, update):
                        self._crowd.sights.append(sight)
                reasons = [ended.error.reason for ended in frame.watches_ended]
                cut_off = cut_off or errors_pb2.REASON_RESUME in reasons
                if cut_off or frame.HasField("heartbeat"):
                    break
        except grpc.aio.AioRpcError as failure:
            cut_off = failure.code() == grpc.StatusCode.ABORTED
        await self._channel.close()
        return cut_off
