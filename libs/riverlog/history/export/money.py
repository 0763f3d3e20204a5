"""What an export says of the money that its amounts are in."""

from typing import NamedTuple

CURRENCY_PATTERN = "[A-Z]{3}"


class Money(NamedTuple):
    play: bool = False
    currency: str = ""
    """An ISO 4217 code, of which one WIN is written as one unit; or empty."""
