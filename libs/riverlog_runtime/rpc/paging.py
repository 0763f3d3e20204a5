"""Pages of lists. A token is opaque to clients, and holds the key of the last row given."""

import base64
import binascii
import re

from riverlog.errors import invalid

DEFAULT_PAGE_SIZE = 50
MAX_PAGE_SIZE = 200


def page_size(asked: int) -> int:
    if asked > MAX_PAGE_SIZE:
        raise invalid("page_size", f"A page holds at most {MAX_PAGE_SIZE} rows.", MAX_PAGE_SIZE)
    return asked or DEFAULT_PAGE_SIZE


def page_token(*key: int | str) -> str:
    return base64.urlsafe_b64encode("/".join(map(str, key)).encode()).decode()


def read_page_token(token: str, pattern: str) -> tuple[str, ...]:
    """The groups of `pattern`, which describes the key's parts joined by "/"."""
    try:
        match = re.fullmatch(pattern, base64.urlsafe_b64decode(token).decode("ascii"))
    except (binascii.Error, ValueError):
        match = None
    if match is None:
        raise invalid("page_token", "The page token is not one that this list gave out.")
    return match.groups()
