"""Keeps a guest's refresh token in a cookie, for the gateway's own pages alone.

Safari deletes what a script has stored after seven days away, but not a cookie that a server has
set. The gateway stores nothing, and the cookie signs nobody in: the page reads it back.
"""

import re
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from riverlog.errors import Refusal, invalid
from riverlog.v1 import errors_pb2
from riverlog_gateway.http.errors import turn_away
from riverlog_gateway.http.origins import is_own_origin

GUEST_KEY_PATH = "/guest-key"
MAX_BODY_BYTES = 256

_LIFE_S = 400 * 86_400
"""The longest that browsers allow."""
_TOKEN = re.compile(r"[A-Za-z0-9_-]{43}")
_COOKIE = re.compile(rf"(https?)\.({_TOKEN.pattern})")
"""The page's scheme is kept with the token: behind a proxy, nothing in a GET need tell it."""
_PORT = re.compile(r":([0-9]{1,5})\Z")
_HEADERS = {
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


async def guest_key(scope: Scope, receive: Receive, send: Send) -> None:
    with suppress(ClientDisconnect):
        response = await _answer(Request(scope, receive))
        response.headers.update(_HEADERS)
        await response(scope, receive, send)


async def _answer(request: Request) -> Response:
    if not _is_from_own_page(request.headers):
        message = "Only the gateway's own pages can keep a guest's key here."
        return turn_away(403, Refusal(errors_pb2.REASON_FORBIDDEN, message, field="origin"))
    match request.method:
        case "GET":
            return _get(request)
        case "PUT":
            return await _put(request)
        case "DELETE":
            return _with_cookie(Response(status_code=204), request, "", _is_https(request))
    refusal = invalid("method", f"{GUEST_KEY_PATH} takes GET, PUT or DELETE.")
    return turn_away(405, refusal, {"allow": "GET, PUT, DELETE"})


def _get(request: Request) -> Response:
    kept = _COOKIE.fullmatch(request.cookies.get(_cookie_name(request), ""))
    if kept is None:
        return Response(status_code=204)
    scheme, token = kept.groups()
    secure = scheme == "https" or _is_https(request)
    return _with_cookie(PlainTextResponse(token), request, token, secure)


async def _put(request: Request) -> Response:
    body = b""
    async for piece in request.stream():
        body += piece
        if len(body) > MAX_BODY_BYTES:
            message = f"The body can be at most {MAX_BODY_BYTES} bytes."
            reason = errors_pb2.REASON_MESSAGE_TOO_LARGE
            return turn_away(413, Refusal(reason, message, limit=MAX_BODY_BYTES))
    token = body.decode("latin-1")
    if not _TOKEN.fullmatch(token):
        message = "The body must be a refresh token as plain text, with nothing around it."
        return turn_away(400, invalid("body", message))
    return _with_cookie(Response(status_code=204), request, token, _is_https(request))


def _with_cookie(response: Response, request: Request, token: str, secure: bool) -> Response:
    """With no token, the cookie is cleared."""
    name = _cookie_name(request)
    if token:
        value = f"{'https' if secure else 'http'}.{token}"
        response.set_cookie(
            name,
            value,
            _LIFE_S,
            path=GUEST_KEY_PATH,
            secure=secure,
            httponly=True,
            samesite="strict",
        )
    else:
        response.delete_cookie(
            name, GUEST_KEY_PATH, secure=secure, httponly=True, samesite="strict"
        )
    return response


def _cookie_name(request: Request) -> str:
    """A host's cookies go to all its ports, and each port may be another card room."""
    port = _PORT.search(request.headers.get("host", ""))
    return f"riverlog-guest-{port[1]}" if port else "riverlog-guest"


def _is_from_own_page(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site only to https and to localhost, but there with a GET too."""
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    return "origin" not in headers or is_own_origin(headers)


def _is_https(request: Request) -> bool:
    """Any sender is believed, as a false claim can only cost them their own cookie."""
    return (
        request.scope["scheme"] == "https"
        or request.headers.get("origin", "").startswith("https://")
        or request.headers.get("x-forwarded-proto", "").startswith("https")
    )
