"""Which site's page a request comes from. Only browsers name an origin."""

from collections.abc import Collection

from starlette.datastructures import Headers


def is_own_origin(headers: Headers) -> bool:
    """Our own is known by its host, as a proxy may end TLS."""
    host = headers.get("host", "").lower()
    return headers.get("origin") in (f"http://{host}", f"https://{host}")


def is_allowed_origin(headers: Headers, others: Collection[str]) -> bool:
    origin = headers.get("origin")
    return origin is None or origin in others or "*" in others or is_own_origin(headers)
