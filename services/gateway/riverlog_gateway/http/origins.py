"""Which site's page a request comes from. Only browsers name an origin."""

from collections.abc import Collection, Mapping

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2


def is_own_origin(headers: Mapping[str, str]) -> bool:
    """Our own is known by its host, as a proxy may end TLS."""
    host = headers.get("host", "").lower()
    return headers.get("origin") in (f"http://{host}", f"https://{host}")


def is_allowed_origin(headers: Mapping[str, str], others: Collection[str]) -> bool:
    origin = headers.get("origin")
    return origin is None or origin in others or "*" in others or is_own_origin(headers)


def wrong_origin() -> Refusal:
    message = "This page's origin is not in the gateway's RIVERLOG_ALLOWED_ORIGINS."
    return Refusal(errors_pb2.REASON_FORBIDDEN, message, field="origin")
