"""The fields of one PHH hand, checked for form and put in the engine's order of players."""

from riverlog.history.amounts import Numeral, describe, read_amount
from riverlog.history.phh.actions import read_step
from riverlog.history.record import Fields, Record, Step, Verb, check_player_count, read_min_raise
from riverlog.history.verdict import Amount, Unreadable, Unsupported, excerpt
from riverlog.holdem import HOLDEM, OMAHA, MinRaise, Variant

REQUIRED = ("variant", "antes", "blinds_or_straddles", "min_bet", "starting_stacks", "actions")
CODES = {HOLDEM: "NT", OMAHA: "PO"}

_INFINITY = (Numeral("inf"), Numeral("+inf"))


def read_record(fields: Fields, min_raise: MinRaise) -> Record:
    """Raises Unreadable or Unsupported. `min_raise` applies unless the hand names its own rule."""
    variant = _read_variant(fields.get("variant", "NT"))
    if missing := [name for name in REQUIRED if name not in fields]:
        raise Unreadable(f"the hand has no {', '.join(missing)}")
    count = len(_array(fields, "starting_stacks"))
    check_player_count(count, variant, "starting_stacks")
    order = -1 if count == 2 else 1  # Heads-up, the forced bets are written the other way round.
    has_result = "finishing_stacks" in fields
    record = Record(
        variant=variant,
        names=[f"p{number}" for number in range(1, count + 1)],
        stacks=_read_stacks(fields, "starting_stacks", count),
        antes=_read_forced_bets(fields, "antes", count, signed_from=count)[::order],
        blinds=_read_forced_bets(fields, "blinds_or_straddles", count, signed_from=2)[::order],
        min_bet=read_amount(fields["min_bet"], "min_bet"),
        trim_antes=_read_flag(fields, "ante_trimming_status"),
        min_raise=read_min_raise(fields, min_raise),
        rake=read_amount(fields.get("_rake", 0), "_rake"),
        steps=_read_steps(fields),
        finishing_stacks=_read_stacks(fields, "finishing_stacks", count) if has_result else None,
    )
    if 0 in record.stacks:
        raise Unreadable(f"starting_stacks[{record.stacks.index(0)}] must be more than 0")
    if not record.min_bet:
        raise Unreadable("min_bet must be more than 0")
    return record


def _read_variant(code: object) -> Variant:
    if not isinstance(code, str) or not code.strip():
        raise Unreadable(f"variant must be a code such as 'NT', not {describe(code)}")
    for variant, known in CODES.items():
        if code.strip().upper() == known:
            return variant
    raise Unsupported(
        f"variant {excerpt(code)} is neither no-limit Hold'em, 'NT', nor pot-limit Omaha, 'PO'"
    )


def _read_steps(fields: Fields) -> list[Step]:
    """`_second_run` holds more actions, which deal a second run after the first."""
    more = _array(fields, "_second_run") if "_second_run" in fields else []
    steps = [read_step(text, n) for n, text in enumerate([*_array(fields, "actions"), *more])]
    if not more:
        return steps
    steps, second_run = steps[: -len(more)], steps[-len(more) :]
    if any(step.verb is not Verb.DEAL_BOARD for step in second_run):
        raise Unreadable("_second_run must hold only actions of the form 'd db CARDS'")
    dealt = (at for at, step in enumerate(steps, 1) if step.verb is Verb.DEAL_BOARD)
    after = max(dealt, default=len(steps))
    return steps[:after] + second_run + steps[after:]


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
