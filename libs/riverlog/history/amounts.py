"""Amounts read exactly, and turned into whole chips for the engine and back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from fractions import Fraction

from riverlog.history.verdict import Amount, Unreadable, excerpt

MAX_DIGITS = 30  # On either side of the decimal point.
# A stack of unknown size: more chips than all the amounts of a hand can add up to.
UNKNOWN_STACK: int = 10 ** (2 * MAX_DIGITS + 10)

_TOO_LARGE = 10**MAX_DIGITS
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")


@dataclass(frozen=True, slots=True)
class Numeral:
    """A number as it was written. It is converted only if the hand needs it."""

    text: str


def read_amount(value: object, place: str, *, signed: bool = False) -> Amount:
    """An exact amount from a TOML or JSON value, or Unreadable naming `place`."""
    if isinstance(value, Numeral):
        amount = _read_numeral(value.text, place)
    elif type(value) is int:
        amount = value
    else:
        raise Unreadable(f"{place} must be a number, not {describe(value)}")
    if not -_TOO_LARGE < amount < _TOO_LARGE:
        raise Unreadable(f"{place} has more than {MAX_DIGITS} digits")
    if amount < 0 and not signed:
        raise Unreadable(f"{place} must not be negative")
    return amount


def describe(value: object) -> str:
    """Name a TOML or JSON value in a message."""
    if isinstance(value, str):
        return f"the text {excerpt(value)}"
    kinds = {bool: "true or false", int: "a number", Numeral: "a number", list: "an array"}
    return (kinds | {dict: "a table", type(None): "null"}).get(type(value), "a date or time")


class Chip:
    """The largest of 1, 0.1, 0.01 and so on in which all the given amounts are whole."""

    def __init__(self, amounts: Iterable[Amount]) -> None:
        self._places = max((_places(amount) for amount in amounts), default=0)
        self._per_unit: int = 10**self._places

    def count(self, amount: Amount) -> int:
        numerator, denominator = amount.as_integer_ratio()
        return numerator * self._per_unit // denominator

    def amount(self, chips: int) -> Amount:
        whole, fraction = divmod(chips, self._per_unit)
        return Decimal(f"{whole}.{fraction:0{self._places}}".rstrip("0")) if fraction else whole

    def known_amount(self, chips: int) -> Amount | None:
        """None for what is left of an unknown stack."""
        return None if chips > UNKNOWN_STACK // 2 else self.amount(chips)

    def count_exactly(self, amount: Amount) -> Fraction:
        """For a recorded result, which may hold parts of a chip."""
        return Fraction(amount) * self._per_unit

    def is_within_one(self, chips: int, amount: Amount) -> bool:
        numerator, denominator = amount.as_integer_ratio()
        return abs(numerator * self._per_unit - chips * denominator) < denominator


def total(amounts: Sequence[Amount], less: Amount = 0) -> Amount:
    """Exact, as the sum of long decimals would not be."""
    with localcontext(prec=4 * MAX_DIGITS):
        return sum(amounts) - less


def as_text(amount: Amount) -> str:
    """Every digit, and no exponent."""
    return f"{amount:f}" if isinstance(amount, Decimal) else str(amount)


def _read_numeral(text: str, place: str) -> Amount:
    if len(text) > 3 * MAX_DIGITS:
        raise Unreadable(f"{place} has more than {MAX_DIGITS} digits")
    if text.isascii() and text.isdigit():
        return int(text)
    if not _NUMBER.fullmatch(text):
        raise Unreadable(f"{place} must be an amount such as 250 or 2.50, not {excerpt(text)}")
    amount = Decimal(text)
    if _places(amount) > MAX_DIGITS:
        raise Unreadable(f"{place} has more than {MAX_DIGITS} decimal places")
    return amount


def _places(amount: Amount) -> int:
    if isinstance(amount, int):
        return 0
    return len(as_text(amount).partition(".")[2].rstrip("0"))
