"""A JSON value that knows its place, so that a wrong one can be named."""

from typing import NamedTuple

from riverlog.history.amounts import Numeral, describe, read_amount
from riverlog.history.record import Fields
from riverlog.history.verdict import Amount, Unreadable


class Node(NamedTuple):
    value: object
    place: str

    def fields(self) -> Fields:
        if not isinstance(self.value, dict):
            raise self._wrong("an object")
        return self.value

    def optional(self, name: str) -> "Node":
        """A field that is missing is null."""
        return Node(self.fields().get(name), f"{self.place}.{name}".removeprefix("ohh."))

    def required(self, name: str) -> "Node":
        if (field := self.optional(name)).value is None:
            raise Unreadable(f"{self.place} has no {name}")
        return field

    def items(self) -> list["Node"]:
        """Null has none."""
        if not isinstance(self.value, list | None):
            raise self._wrong("an array")
        return [Node(item, f"{self.place}[{n}]") for n, item in enumerate(self.value or ())]

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self._wrong("text")
        return self.value.strip()

    def whole(self) -> int:
        if type(self.value) is int:
            return self.value
        if not isinstance(self.value, Numeral):
            raise self._wrong("a whole number")
        if (number := self.amount()) != int(number):
            raise Unreadable(f"{self.place} must be a whole number, not {number}")
        return int(number)

    def amount(self) -> Amount:
        """Null is nothing."""
        return 0 if self.value is None else read_amount(self.value, self.place)

    def _wrong(self, wanted: str) -> Unreadable:
        found = "an object" if isinstance(self.value, dict) else describe(self.value)
        return Unreadable(f"{self.place} must be {wanted}, not {found}")
