"""Pages of the payments that were applied.

They take turns on the outside account's lock, so they commit in the order of their transactions'
ids. A reader who goes on from the last id therefore misses none.
"""

from typing import LiteralString

from riverlog.v1.cashier_pb2 import ListPaymentsRequest, ListPaymentsResponse
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token
from riverlog_wallet.ledger.kinds import public_kind

_CONDITIONS: dict[str, LiteralString] = {
    "from_ms": """
        time_ms >= %(from_ms)s AND transaction_id >= (SELECT first_transaction_from(%(from_ms)s))
    """,
    "to_ms": "time_ms < %(to_ms)s",
    "reference": "reference = %(reference)s",
    "player_id": "player_id = %(player_id)s",
    "actor_id": "actor = %(actor_id)s",
}


async def list_payments(database: Database, asked: ListPaymentsRequest) -> ListPaymentsResponse:
    most, mark = page_size(asked.page_size), 10**18 - 1 if asked.newest_first else 0
    if asked.page_token:
        mark = int(read_page_token(asked.page_token, r"payments/([0-9]{1,18})")[0])
    values = {field: value for field in _CONDITIONS if (value := getattr(asked, field))}
    where = "".join(f" AND {_CONDITIONS[field]}" for field in values)
    beyond: LiteralString = "<" if asked.newest_first else ">"
    direction: LiteralString = "DESC" if asked.newest_first else "ASC"
    found = await database.scan(
        f"""
        SELECT transaction_id, time_ms, reference, player_id, amount, actor, note,
            (SELECT kind FROM transactions WHERE transaction_id = answers.transaction_id)
        FROM answers WHERE scope = 'cashier' AND transaction_id {beyond} %(mark)s {where}
        ORDER BY transaction_id {direction} LIMIT %(most)s
        """,
        {**values, "mark": mark, "most": most + 1},
    )
    page = ListPaymentsResponse()
    for mark, time_ms, reference, player_id, amount, actor, note, kind in found[:most]:
        payment = page.payments.add(transaction_id=mark, time_ms=time_ms, kind=public_kind(kind))
        payment.reference, payment.player_id = reference, player_id
        # The house's funding is the one kind that goes both ways.
        payment.amount = amount if kind == "house_funding" else abs(amount)
        payment.actor_id, payment.note = actor, note
    if len(found) > most:
        page.next_page_token = page_token("payments", mark)
    if not asked.newest_first:
        page.resume_token = page_token("payments", mark)
    return page
