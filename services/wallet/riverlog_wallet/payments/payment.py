"""WIN moving between a wallet and the outside: hash-chained, and answered once per reference.

A chain has one head, so these transactions take turns on the outside account's lock. No table
money touches that account.
"""

from typing import NamedTuple

from riverlog.errors import Refusal
from riverlog.ledger import Link, link_hash
from riverlog.v1 import errors_pb2
from riverlog_wallet.ledger.accounts import lock_outside
from riverlog_wallet.ledger.kinds import Kind
from riverlog_wallet.ledger.posting import Posting
from riverlog_wallet.limits import (
    MAX_SUPPLY,
)
from riverlog_wallet.store.protocol import LedgerSession
from riverlog_wallet.store.rows import (
    Account,
    Answer,
    ChainHead,
    Transaction,
)

Outcome = int | Refusal
"""A transaction's id, or a refusal, which is raised only once the memory of it has committed."""


class Payment(NamedTuple):
    kind: Kind
    actor: str
    reference: str
    player_id: str
    amount: int
    """Positive into the wallet, negative out of it."""
    note: str = ""


async def post_payment(posting: Posting, wallet: Account, payment: Payment) -> Outcome:
    """Move the WIN and add its link to the chain. The wallet must be locked."""
    if wallet.balance + payment.amount < 0:
        message = f"The wallet has {wallet.balance:,} WIN available, not {-payment.amount:,}."
        reason = errors_pb2.REASON_NOT_ENOUGH_WIN
        return Refusal(reason, message, limit=wallet.balance, field="amount")
    return (await post_payments(posting, {payment: wallet}))[payment]


async def post_payments(
    posting: Posting, wallets: dict[Payment, Account]
) -> dict[Payment, Outcome]:
    """Like `post_payment` for each in turn, where none would overdraw its wallet."""
    outside = await lock_outside(posting.session)
    room = MAX_SUPPLY + outside.balance
    outcomes: dict[Payment, Outcome] = {}
    transactions: dict[Payment, Transaction] = {}
    for payment, wallet in wallets.items():
        kind, actor, reference, _, amount, note = payment
        if amount > room:
            outcomes[payment] = _no_room(room)
        else:
            room -= amount
            entries = [(wallet, amount), (outside, -amount)]
            transactions[payment] = Transaction(kind, actor, reference, entries, note=note)
    if transactions:
        ids, time_ms = await posting.post(list(transactions.values()))
        posted = dict(zip(transactions, ids, strict=True))
        await _extend_chain(posting.session, posted, time_ms)
        outcomes.update(posted)
    return outcomes


def _no_room(room: int) -> Refusal:
    message = f"The ledger holds at most {MAX_SUPPLY:,} WIN, and has room for {room:,} more."
    return Refusal(errors_pb2.REASON_AMOUNT_TOO_LARGE, message, limit=room, field="amount")


async def _extend_chain(session: LedgerSession, posted: dict[Payment, int], time_ms: int) -> None:
    head, links = await session.chain_head(), []
    for (kind, actor, reference, player_id, amount, note), transaction_id in posted.items():
        place = (head.number + 1, transaction_id, time_ms)
        link = Link(*place, amount, kind, player_id, actor, reference, note)
        head = ChainHead(link.number, link_hash(head.hash, link))
        links.append((head, transaction_id))
    await session.insert_links(links)


async def remember_outcome(
    posting: Posting, scope: str, payment: Payment, outcome: Outcome
) -> None:
    """`scope` says whose references these are: the cashier's, or one player's."""
    _, actor, reference, player_id, amount, note = payment
    if isinstance(outcome, Refusal):
        answer = Answer(player_id, amount, note, None, outcome.error.SerializeToString())
    else:
        answer = Answer(player_id, amount, note, outcome, None)
    await posting.session.insert_answer(scope, reference, answer, actor, posting.clock.now_ms())


def outcome_of(answer: Answer) -> Outcome:
    if answer.transaction_id:
        return answer.transaction_id
    return Refusal.from_error(errors_pb2.Error.FromString(answer.refusal or b""))
