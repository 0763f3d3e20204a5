"""WIN crossing between a wallet and the outside world: chained, and answered once per reference.

A chain has one head, so these transactions take turns on the outside account's lock. No table
money touches that account.
"""

from typing import NamedTuple

from riverlog.errors import Refusal
from riverlog.ledger import FIRST_HASH, Link, link_hash
from riverlog.v1 import errors_pb2
from riverlog_runtime.postgres.database import Connection
from riverlog_runtime.process.clock import now_ms
from riverlog_wallet.accounts import Account, lock_outside
from riverlog_wallet.books import Kind, Posting, Transaction
from riverlog_wallet.limits import MAX_SUPPLY

_HEAD = "SELECT number, hash FROM chain ORDER BY number DESC LIMIT 1"
_LINK = "INSERT INTO chain (number, transaction_id, hash) VALUES (%s, %s, %s)"
_RECALL = """
    SELECT player_id, amount, note, transaction_id, refusal FROM answers
    WHERE scope = %s AND reference = %s
"""
_REMEMBER = """
    INSERT INTO answers
        (scope, reference, player_id, amount, note, actor, time_ms, transaction_id, refusal)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)
"""

Outcome = int | Refusal
"""A transaction's id, or a refusal, which is raised only once the memory of it has committed."""


class Crossing(NamedTuple):
    kind: Kind
    actor: str
    reference: str
    player_id: str
    amount: int
    """Positive into the wallet, negative out of it."""
    note: str = ""


class Head(NamedTuple):
    """The chain's last link."""

    number: int
    hash: bytes


class Answer(NamedTuple):
    player_id: str
    amount: int
    note: str
    outcome: Outcome


async def cross(posting: Posting, wallet: Account, crossing: Crossing) -> Outcome:
    """Move the WIN and add its link to the chain. The wallet must be locked."""
    connection = posting.connection
    kind, actor, reference, player_id, amount, note = crossing
    if wallet.balance + amount < 0:
        message = f"The wallet has {wallet.balance:,} WIN available, not {-amount:,}."
        reason = errors_pb2.REASON_NOT_ENOUGH_WIN
        return Refusal(reason, message, limit=wallet.balance, field="amount")
    outside = await lock_outside(connection)
    if amount > (room := MAX_SUPPLY + outside.balance):
        message = f"The ledger holds at most {MAX_SUPPLY:,} WIN, and has room for {room:,} more."
        return Refusal(errors_pb2.REASON_AMOUNT_TOO_LARGE, message, limit=room, field="amount")
    entries = [(wallet, amount), (outside, -amount)]
    [transaction_id], time_ms = await posting.post(
        [Transaction(kind, actor, reference, entries, note=note)]
    )
    last, last_hash = await read_head(connection)
    link = Link(last + 1, transaction_id, time_ms, amount, kind, player_id, actor, reference, note)
    await connection.execute(_LINK, (link.number, transaction_id, link_hash(last_hash, link)))
    return transaction_id


async def read_head(connection: Connection) -> Head:
    return Head(*await (await connection.execute(_HEAD)).fetchone() or (0, FIRST_HASH))


async def recall(connection: Connection, scope: str, reference: str) -> Answer | None:
    row = await (await connection.execute(_RECALL, (scope, reference))).fetchone()
    if row is None:
        return None
    player_id, amount, note, transaction_id, refusal = row
    outcome = transaction_id or Refusal.from_error(errors_pb2.Error.FromString(refusal))
    return Answer(player_id, amount, note, outcome)


async def remember(
    connection: Connection, scope: str, crossing: Crossing, outcome: Outcome
) -> None:
    _, actor, reference, player_id, amount, note = crossing
    answer = (
        (None, outcome.error.SerializeToString())
        if isinstance(outcome, Refusal)
        else (outcome, None)
    )
    request = (scope, reference, player_id, amount, note, actor, now_ms())
    await connection.execute(_REMEMBER, (*request, *answer))
