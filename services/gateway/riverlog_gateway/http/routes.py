"""What answers each request, and which other sites' pages may ask.

A request for a WebSocket does not come here, but to `play_socket`.
"""

from collections.abc import Callable, Collection, Sequence

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from riverlog.errors import invalid
from riverlog_gateway.http.calls import Calls
from riverlog_gateway.http.errors import turn_away
from riverlog_gateway.http.guest_key import GUEST_KEY_PATH, guest_key
from riverlog_gateway.http.origins import is_allowed_origin, wrong_origin
from riverlog_gateway.http.pages import pages
from riverlog_runtime.rpc.methods import Method

_PREFLIGHT_LASTS_S = 7_200


class Routes:
    def __init__(
        self, methods: Sequence[Method], origins: Collection[str], is_ready: Callable[[], bool]
    ) -> None:
        self._origins = origins
        self._is_ready = is_ready
        self._pages = pages()
        self._calls = CORSMiddleware(
            Calls(methods),
            allow_origins=list(origins),
            allow_methods=["POST"],
            allow_headers=["*"],
            expose_headers=["grpc-status", "grpc-message", "grpc-status-details-bin"],
            max_age=_PREFLIGHT_LASTS_S,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._route(scope)(scope, receive, send)

    def _route(self, scope: Scope) -> ASGIApp:
        path = scope["path"]
        if path == GUEST_KEY_PATH:
            return guest_key
        if scope["method"] in ("GET", "HEAD") and not _is_call(path):
            return self._page(path)
        if not is_allowed_origin(Headers(scope=scope), self._origins):
            return turn_away(403, wrong_origin())
        return self._calls

    def _page(self, path: str) -> ASGIApp:
        if path == "/healthz":
            return _state(200, "alive")
        if path == "/readyz":
            return _state(200, "ready") if self._is_ready() else _state(503, "not ready")
        if path == "/play":
            refusal = invalid("upgrade", "/play is a WebSocket.")
            return turn_away(426, refusal, {"upgrade": "websocket"})
        return self._pages


def _is_call(path: str) -> bool:
    return path.startswith("/riverlog.")


def _state(status: int, text: str) -> PlainTextResponse:
    return PlainTextResponse(f"{text}\n", status, {"cache-control": "no-store"})
