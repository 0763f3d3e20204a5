"""What waits to be written to the `Play` stream."""

import asyncio

from riverlog.v1.table_pb2 import PlayRequest


class RequestQueue:
    """One request for each key, which bounds it by the watches and the unanswered commands."""

    def __init__(self) -> None:
        self._requests: dict[tuple[str, str], PlayRequest] = {}
        self._filled = asyncio.Event()

    def put(self, kind: str, key: str, request: PlayRequest) -> None:
        self._requests[kind, key] = request
        self._filled.set()

    def put_token(self, token: str) -> None:
        self.put("token", "", PlayRequest(token=token))

    def drop(self, kind: str, key: str) -> None:
        self._requests.pop((kind, key), None)

    def clear(self) -> None:
        self._requests.clear()

    async def take(self) -> PlayRequest:
        while not self._requests:
            self._filled.clear()
            await self._filled.wait()
        return self._requests.pop(next(iter(self._requests)))
