"""Holds: available WIN moves to a sitting's escrow, or does not, and the answer never changes.

The holds of one call share a commit, if they have no player, sitting or id in common. So none
of them changes what another is judged by.
"""

from collections.abc import Sequence
from typing import NamedTuple

from riverlog.errors import Refusal, invalid
from riverlog.internal.v1.escrow_pb2 import HoldRequest, HoldResponse
from riverlog.v1 import errors_pb2
from riverlog_wallet.ids import belongs_to, check_id
from riverlog_wallet.ledger.posting import Ledger, Posting
from riverlog_wallet.store.protocol import ConstraintViolation, LedgerSession
from riverlog_wallet.store.rows import Account, Hold, NewAccount, Transaction
from riverlog_wallet.table_money.buy_in_checks import BuyIn, find_bars

Outcome = HoldResponse | Refusal | ConstraintViolation


class _Asked(NamedTuple):
    hold_id: str
    table_id: str
    player_id: str
    sitting_id: str
    amount: int
    instance: int
    actor: str

    def answered(self, transaction_id: int | None, answer: HoldResponse) -> Hold:
        key = (self.hold_id, self.table_id, int(self.hold_id.rpartition("-")[2]))
        outcome = (transaction_id, None if answer.held else answer.available, answer.reason)
        return Hold(*key, self.player_id, self.sitting_id, self.amount, *outcome)


async def hold_all(ledger: Ledger, requests: Sequence[HoldRequest], actor: str) -> list[Outcome]:
    """Each one's answer, or why it has none. They are judged in this order."""
    outcomes: dict[int, Outcome] = {}
    waiting: dict[int, _Asked] = {}
    for place, request in enumerate(requests):
        try:
            waiting[place] = _read(request, actor)
        except Refusal as refusal:
            outcomes[place] = refusal
    while places := _independent(waiting):
        group = [waiting.pop(place) for place in places]
        outcomes.update(zip(places, await _answer_or_split(ledger, group), strict=True))
    return [outcomes[place] for place in range(len(requests))]


async def _answer_or_split(ledger: Ledger, group: list[_Asked]) -> list[Outcome]:
    """What the database refuses of one hold must not fail the others."""
    try:
        async with ledger.posting(group[0].instance) as posting:
            outcomes = await _answer(posting, group)
    except ConstraintViolation as violation:
        if len(group) == 1:
            return [violation]
        return [each for asked in group for each in await _answer_or_split(ledger, [asked])]
    except Refusal as refusal:
        return [refusal] * len(group)
    return [outcomes[asked] for asked in group]


def _read(request: HoldRequest, actor: str) -> _Asked:
    buy_in = request.buy_in
    check_id(request.table_id, "table_id", "table")
    check_id(buy_in.player_id, "buy_in.player_id", "player")
    for name, given in (("hold", buy_in.hold_id), ("sitting", buy_in.sitting_id)):
        if not belongs_to(request.table_id, given):
            message = f'A {name}\'s id must be "<table id>-<seq>", for the table of the request.'
            raise invalid(f"buy_in.{name}_id", message)
    if buy_in.amount < 1:
        message = f"A hold must be at least 1 WIN, not {buy_in.amount:,}."
        raise Refusal(errors_pb2.REASON_AMOUNT_TOO_SMALL, message, limit=1, field="buy_in.amount")
    terms = (buy_in.player_id, buy_in.sitting_id, buy_in.amount)
    return _Asked(buy_in.hold_id, request.table_id, *terms, request.instance, actor)


def _independent(waiting: dict[int, _Asked]) -> list[int]:
    """The places of the first hold, and of the later ones that can share its commit."""
    places: list[int] = []
    seen: set[str] = set()
    for place, asked in waiting.items():
        ids = (asked.hold_id, asked.sitting_id, asked.player_id)
        if not places or (seen.isdisjoint(ids) and asked.instance == waiting[places[0]].instance):
            places.append(place)
        seen.update(ids)
    return places


async def _answer(posting: Posting, group: list[_Asked]) -> dict[_Asked, Outcome]:
    session = posting.session
    # A hold's id names its table, so this lock also puts racing duplicates in line.
    await session.lock_tables(list(dict.fromkeys(asked.table_id for asked in group)))
    known = await session.find_holds([asked.hold_id for asked in group])
    escrows = await session.read_accounts("escrow", [asked.sitting_id for asked in group])
    outcomes: dict[_Asked, Outcome] = {}
    for asked in group:
        if first := known.get(asked.hold_id):
            outcomes[asked] = _first_answer(first, asked)
        elif (escrow := escrows.get(asked.sitting_id)) and escrow.player_id != asked.player_id:
            outcomes[asked] = invalid("buy_in.player_id", "The sitting belongs to another player.")
    if new := [asked for asked in group if asked not in outcomes]:
        outcomes.update(await _judge(posting, new, escrows))
    return outcomes


def answer_of(hold: Hold) -> HoldResponse:
    held = hold.available is None
    return HoldResponse(held=held, available=hold.available or 0, reason=hold.reason)


def _first_answer(first: Hold, asked: _Asked) -> Outcome:
    answer = answer_of(first)
    if first != asked.answered(first.transaction_id, answer):
        message = "This hold's id was already used with another player, sitting or amount."
        return Refusal(errors_pb2.REASON_ID_REUSED, message, field="buy_in.hold_id")
    return answer


async def _judge(
    posting: Posting, group: list[_Asked], escrows: dict[str, Account]
) -> dict[_Asked, HoldResponse]:
    session, player_ids = posting.session, [asked.player_id for asked in group]
    wallets = await session.read_accounts("available", player_ids, lock=True)
    buy_ins = [BuyIn(a.player_id, a.table_id, a.amount, a.sitting_id in escrows) for a in group]
    bars = await find_bars(session, buy_ins, posting.clock.now_ms(), lock=True)
    answers = {}
    for asked, barred in zip(group, bars, strict=True):
        available = wallet.balance if (wallet := wallets.get(asked.player_id)) else 0
        held = available >= asked.amount
        answers[asked] = barred or HoldResponse(held=held, available=0 if held else available)
    if refused := [a.answered(None, answers[a]) for a in group if not answers[a].held]:
        await remember_refused_holds(session, refused)
    if granted := [asked for asked in group if answers[asked].held]:
        escrows = escrows | await _open_escrows(session, granted, escrows)
        posted = await posting.post(
            [_buy_in(a, wallets[a.player_id], escrows[a.sitting_id]) for a in granted]
        )
        numbered = zip(granted, posted.transaction_ids, strict=True)
        await remember_granted_holds(
            session, [a.answered(number, answers[a]) for a, number in numbered]
        )
    return answers


async def _open_escrows(
    session: LedgerSession, granted: list[_Asked], escrows: dict[str, Account]
) -> dict[str, Account]:
    missing = [
        NewAccount(asked.sitting_id, asked.player_id, asked.table_id)
        for asked in granted
        if asked.sitting_id not in escrows
    ]
    opened = await session.open_accounts("escrow", missing)
    if len(opened) < len(missing):
        raise RuntimeError("an escrow was opened without its table's lock")
    return opened


def _buy_in(asked: _Asked, wallet: Account, escrow: Account) -> Transaction:
    entries = [(wallet, -asked.amount), (escrow, asked.amount)]
    return Transaction("buy_in", asked.actor, asked.hold_id, entries, asked.table_id)


async def remember_granted_holds(session: LedgerSession, holds: list[Hold]) -> None:
    """Or a retry would take the WIN a second time."""
    await session.insert_holds(holds)


async def remember_refused_holds(session: LedgerSession, holds: list[Hold]) -> None:
    """Or a late duplicate could take WIN for a buy-in that the table has given up."""
    await session.insert_holds(holds)
