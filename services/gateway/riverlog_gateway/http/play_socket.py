"""`Play` on a WebSocket: one message each way is one `PlayRequest` or `PlayResponse`.

A frame is taken from the stream only when the socket has room for it, so a slow reader's backlog
gathers in its `SendQueue`, under the same bound as over gRPC.
"""

from collections.abc import Collection
from functools import partial
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import unquote

import grpc
from uvicorn.server import ServerState
from websockets.datastructures import Headers
from websockets.headers import parse_subprotocol
from websockets.http11 import Request, Response

from riverlog.errors import Refusal, invalid
from riverlog.v1 import errors_pb2
from riverlog.v1.table_pb2 import PlayRequest, PlayResponse
from riverlog_gateway.auth.proxies import FORWARDED_FOR, Proxies
from riverlog_gateway.http.errors import turn_away
from riverlog_gateway.http.json_form import from_json, to_json
from riverlog_gateway.http.origins import is_allowed_origin, wrong_origin
from riverlog_gateway.http.websocket import WebSocket, WriteRounds
from riverlog_gateway.play.stream import PlayServices, PlayStream
from riverlog_gateway.watch.send_queue import SendQueue
from riverlog_runtime.rpc.methods import Method, as_refusal

PLAY_PATH = "/riverlog.v1.TableService/Play"

_PROTO, _JSON = "riverlog.proto", "riverlog.json"
_SUBPROTOCOL = "Sec-WebSocket-Protocol"
_REFUSED = 4000
"""The close code after a refusal is this plus its gRPC status."""


class SocketServices(NamedTuple):
    """What all sockets share."""

    method: Method
    play: PlayServices
    origins: Collection[str]
    proxies: Proxies
    rounds: WriteRounds


class PlaySocket(WebSocket):
    __slots__ = ("_is_json", "_queue", "_services", "_stream")

    def __init__(self, services: SocketServices, server_state: ServerState, **_: object) -> None:
        super().__init__(server_state)
        self._services = services
        self._is_json = False
        self._queue: SendQueue | None = None
        self._stream: PlayStream | None = None

    def answer(self, request: Request, acceptance: Response) -> Response:
        headers = request.headers
        firsts = {name: headers.get_all(name)[0] for name in ("origin", "host") if name in headers}
        if not is_allowed_origin(firsts, self._services.origins):
            return _refusing(HTTPStatus.FORBIDDEN, wrong_origin())
        if unquote(request.path.partition("?")[0]) != "/play":
            refusal = invalid("path", "The only WebSocket is at /play.")
            return _refusing(HTTPStatus.NOT_FOUND, refusal)
        offered = [
            name for line in headers.get_all(_SUBPROTOCOL) for name in parse_subprotocol(line)
        ]
        if chosen := next((name for name in offered if name in (_PROTO, _JSON)), None):
            acceptance.headers[_SUBPROTOCOL] = chosen
            self._is_json = chosen == _JSON
        elif offered:
            refusal = invalid("subprotocol", f"The subprotocol is {_PROTO}, {_JSON} or none.")
            return _refusing(HTTPStatus.BAD_REQUEST, refusal)
        return acceptance

    def opened(self, request: Request, peer: str) -> None:
        services = self._services
        client = services.proxies.client(peer, ",".join(request.headers.get_all(FORWARDED_FOR)))
        self._queue = services.play.new_queue(partial(services.rounds.add, self.write))
        try:
            with services.method.serving({}, f"ip:{client}:0") as caller:
                self._stream = PlayStream(services.play, caller, self._queue)
        except Refusal as refusal:
            self._refuse(refusal)

    def receive(self, message: bytes | str) -> None:
        if self._stream is None:
            return
        if isinstance(message, bytes) and not self._is_json:
            self._stream.take(message)
        elif isinstance(message, str) and self._is_json:
            self._stream.take(_from_text(message, self._services.method.max_bytes))
        else:
            rule = f"Messages are text with the subprotocol {_JSON}, and otherwise binary."
            self._stream.take(Refusal(errors_pb2.REASON_MALFORMED_MESSAGE, rule))

    def write(self) -> None:
        if (queue := self._queue) is None:
            return
        try:
            while self.writable and (queue.backlog_bytes or queue.refusal):
                self._send_frame(queue.next_frame())
        except Exception as failure:
            self._refuse(as_refusal(failure, method="Play"))

    def closed(self) -> None:
        if self._stream is not None:
            self._stream.release()
        elif self._queue is not None:
            self._queue.end()
        self._stream = self._queue = None

    def _send_frame(self, frame: bytes) -> None:
        self.send(to_json(PlayResponse, frame) if self._is_json else frame, is_text=self._is_json)

    def _refuse(self, refusal: Refusal) -> None:
        error = refusal.error
        self._send_frame(PlayResponse(errors=[error]).SerializeToString())
        code = _REFUSED + grpc.StatusCode[error.code].value[0]
        self.close(code, errors_pb2.Reason.Name(error.reason))


def _from_text(text: str, max_bytes: int) -> bytes | Refusal:
    try:
        return from_json(PlayRequest, text.encode(), max_bytes).SerializeToString()
    except Exception as failure:
        return as_refusal(failure, method="Play")


def _refusing(status: HTTPStatus, refusal: Refusal) -> Response:
    answer = turn_away(status.value, refusal)
    headers = Headers(answer.headers.items(), connection="close")
    return Response(status.value, status.phrase, headers, bytes(answer.body))
