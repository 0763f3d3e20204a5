"""`Play` on a WebSocket: one message each way is one `PlayRequest` or `PlayResponse`.

A frame is taken from the stream only when the socket has room for it, so a slow reader's backlog
gathers in its `SendQueue`, under the same bound as over gRPC.
"""

from collections.abc import AsyncIterator
from contextlib import aclosing

import grpc
from starlette.types import Message, Receive, Scope, Send

from riverlog.errors import Refusal, invalid
from riverlog.v1 import errors_pb2
from riverlog.v1.table_pb2 import PlayRequest, PlayResponse
from riverlog_gateway.http.errors import turn_away
from riverlog_gateway.http.json_form import from_json, to_json
from riverlog_gateway.play.stream import HungUp
from riverlog_runtime.rpc.methods import Method

_PROTO, _JSON = "riverlog.proto", "riverlog.json"
_REFUSED = 4000
"""The close code after a refusal is this plus its gRPC status."""


class PlaySocket:
    def __init__(self, play: Method) -> None:
        self._play = play

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        offered = scope["subprotocols"]
        chosen = next((name for name in offered if name in (_PROTO, _JSON)), None)
        if offered and chosen is None:
            refusal = invalid("subprotocol", f"The subprotocol is {_PROTO}, {_JSON} or none.")
            await turn_away(400, refusal)(scope, receive, send)
            return
        socket = _Socket(receive, send, is_json=chosen == _JSON)
        await receive()
        if not await socket.send({"type": "websocket.accept", "subprotocol": chosen}):
            return
        try:
            await self._serve(socket, "ip:{}:{}".format(*scope["client"] or ("", 0)))
        except Refusal as refusal:
            await socket.refuse(refusal.error)

    async def _serve(self, socket: "_Socket", peer: str) -> None:
        with self._play.serving({}, peer) as caller:
            requests = socket.requests(self._play.max_bytes)
            async with aclosing(self._play.handler(requests, caller)) as frames:
                async for frame in frames:
                    if not await socket.send(socket.message(frame)):
                        return


class _Socket:
    def __init__(self, receive: Receive, send: Send, *, is_json: bool) -> None:
        self._receive = receive
        self._send = send
        self._is_json = is_json

    async def requests(self, max_bytes: int) -> AsyncIterator[bytes | Refusal]:
        while (event := await self._receive())["type"] == "websocket.receive":
            yield self._read(event, max_bytes)
        raise HungUp

    def message(self, frame: bytes) -> Message:
        if self._is_json:
            return {"type": "websocket.send", "text": to_json(PlayResponse, frame).decode()}
        return {"type": "websocket.send", "bytes": frame}

    async def send(self, message: Message) -> bool:
        """Whether the client is still there."""
        try:
            await self._send(message)
        except (OSError, RuntimeError):  # The latter, once uvicorn itself has begun to close.
            return False
        return True

    async def refuse(self, error: errors_pb2.Error) -> None:
        code = _REFUSED + grpc.StatusCode[error.code].value[0]
        reason = errors_pb2.Reason.Name(error.reason)
        if await self.send(self.message(PlayResponse(errors=[error]).SerializeToString())):
            await self.send({"type": "websocket.close", "code": code, "reason": reason})

    def _read(self, event: Message, max_bytes: int) -> bytes | Refusal:
        text: str | None = event.get("text")
        if self._is_json != (text is not None):
            message = f"Messages are text with the subprotocol {_JSON}, and otherwise binary."
            return Refusal(errors_pb2.REASON_MALFORMED_MESSAGE, message)
        if text is None:
            data: bytes = event["bytes"]
            return data
        try:
            return from_json(PlayRequest, text.encode(), max_bytes).SerializeToString()
        except Refusal as refusal:
            return refusal
