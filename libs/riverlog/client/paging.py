"""Lists that come a page at a time."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from riverlog.client.login import Login, Method
from riverlog.errors import invalid

_PAGE_SIZE = 200


class _Request(Protocol):
    page_size: int
    page_token: str


class _Page(Protocol):
    next_page_token: str


Page = TypeVar("Page", bound=_Page)
T = TypeVar("T")


async def read_pages(
    login: Login,
    method: Method[Page],
    request: _Request,
    items_of: Callable[[Page], Iterable[T]],
    limit: int,
) -> list[T]:
    """The first `limit` items. Each page is a call with retries of its own."""
    if limit < 1:
        raise invalid("limit", f"The limit must be at least 1, not {limit}.", 1)
    items: list[T] = []
    while True:
        request.page_size = min(limit - len(items), _PAGE_SIZE)
        page = await login.call(method, request)
        items += items_of(page)
        request.page_token = page.next_page_token
        if len(items) >= limit or not page.next_page_token:
            return items[:limit]
