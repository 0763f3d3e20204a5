"""The fields of one PHH hand, checked for form and put in the engine's order of players."""

from dataclasses import dataclass

from riverlog.history.actions import Step, read_step
from riverlog.history.amounts import Chip, Numeral, describe, read_amount
from riverlog.history.verdict import Amount, Unreadable, Unsupported, excerpt
from riverlog.holdem import MinRaise
from riverlog.holdem.hand import MAX_PLAYERS

REQUIRED = ("variant", "antes", "blinds_or_straddles", "min_bet", "starting_stacks", "actions")

Fields = dict[str, object]

_INFINITY = (Numeral("inf"), Numeral("+inf"))


@dataclass(frozen=True, slots=True)
class Record:
    """A stack of None is unknown. A negative blind is a post: it does not move the first turn."""

    stacks: list[Amount | None]
    antes: list[Amount]
    blinds: list[Amount]
    min_bet: Amount
    trim_antes: bool
    min_raise: MinRaise
    rake: Amount
    steps: list[Step]
    finishing_stacks: list[Amount | None] | None

    def chip(self) -> Chip:
        """The unit of play. The recorded result has no say in it."""
        bets = [step.amount for step in self.steps]
        amounts = [*self.stacks, *self.antes, *self.blinds, self.min_bet, self.rake, *bets]
        return Chip(filter(None, amounts))


def read_record(fields: Fields, min_raise: MinRaise) -> Record:
    """Raises Unreadable or Unsupported. `min_raise` applies unless the hand names its own rule."""
    _check_variant(fields.get("variant", "NT"))
    if missing := [name for name in REQUIRED if name not in fields]:
        raise Unreadable(f"the hand has no {', '.join(missing)}")
    count = _count_players(fields)
    order = -1 if count == 2 else 1  # Heads-up, the forced bets are written the other way round.
    has_result = "finishing_stacks" in fields
    record = Record(
        stacks=_read_stacks(fields, "starting_stacks", count),
        antes=_read_forced_bets(fields, "antes", count, signed_from=count)[::order],
        blinds=_read_forced_bets(fields, "blinds_or_straddles", count, signed_from=2)[::order],
        min_bet=read_amount(fields["min_bet"], "min_bet"),
        trim_antes=_read_flag(fields, "ante_trimming_status"),
        min_raise=_read_min_raise(fields.get("_min_raise", min_raise.value)),
        rake=read_amount(fields.get("_rake", 0), "_rake"),
        steps=[read_step(text, index) for index, text in enumerate(_array(fields, "actions"))],
        finishing_stacks=_read_stacks(fields, "finishing_stacks", count) if has_result else None,
    )
    if 0 in record.stacks:
        raise Unreadable(f"starting_stacks[{record.stacks.index(0)}] must be more than 0")
    if not record.min_bet:
        raise Unreadable("min_bet must be more than 0")
    return record


def _check_variant(variant: object) -> None:
    if not isinstance(variant, str) or not variant.strip():
        raise Unreadable(f"variant must be a code such as 'NT', not {describe(variant)}")
    if variant.strip().upper() != "NT":
        raise Unsupported(f"variant {excerpt(variant)} is not no-limit Texas Hold'em, 'NT'")


def _count_players(fields: Fields) -> int:
    count = len(_array(fields, "starting_stacks"))
    if count < 2:
        raise Unreadable(f"starting_stacks must list at least 2 players, not {count}")
    if count > MAX_PLAYERS:
        raise Unsupported(f"one deck serves at most {MAX_PLAYERS} players, not {count}")
    return count


def _array(fields: Fields, name: str, count: int | None = None) -> list[object]:
    values = fields[name]
    if not isinstance(values, list):
        raise Unreadable(f"{name} must be an array, not {describe(values)}")
    if count is not None and len(values) != count:
        raise Unreadable(
            f"{name} must have an entry for each of {count} players, not {len(values)}"
        )
    return values


def _read_stacks(fields: Fields, name: str, count: int) -> list[Amount | None]:
    return [
        None if value in _INFINITY else read_amount(value, f"{name}[{index}]")
        for index, value in enumerate(_array(fields, name, count))
    ]


def _read_forced_bets(fields: Fields, name: str, count: int, signed_from: int) -> list[Amount]:
    return [
        read_amount(value, f"{name}[{index}]", signed=index >= signed_from)
        for index, value in enumerate(_array(fields, name, count))
    ]


def _read_flag(fields: Fields, name: str) -> bool:
    flag = fields.get(name, False)
    if not isinstance(flag, bool):
        raise Unreadable(f"{name} must be true or false, not {describe(flag)}")
    return flag


def _read_min_raise(rule: object) -> MinRaise:
    if isinstance(rule, str) and rule.strip().lower() in ("double", "standard"):
        return MinRaise(rule.strip().lower())
    raise Unreadable(f"_min_raise must be 'double' or 'standard', not {describe(rule)}")
