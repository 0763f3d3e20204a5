"""Holds: available WIN moves to a sitting's escrow, or does not, and the answer never changes."""

from riverlog.errors import Refusal, invalid
from riverlog.internal.v1.escrow_pb2 import HoldRequest, HoldResponse
from riverlog.v1 import errors_pb2
from riverlog_runtime.postgres.database import Connection
from riverlog_wallet.accounts import Account, lock_tables, lock_wallet, open_account, read_accounts
from riverlog_wallet.books import Books, Posting, Transaction
from riverlog_wallet.ids import belongs_to, check_id
from riverlog_wallet.standing import lock_standing

_RECALL = "SELECT player_id, sitting_id, amount, available FROM holds WHERE hold_id = %s"
_REMEMBER = """
    INSERT INTO holds
        (hold_id, table_id, seq, player_id, sitting_id, amount, transaction_id, available)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s)
"""


async def hold(books: Books, request: HoldRequest, actor: str) -> HoldResponse:
    _check(request)
    async with books.posting(request.instance) as posting:
        # A hold's id names its table, so this lock also puts racing duplicates in line.
        await lock_tables(posting.connection, [request.table_id])
        first_answer = await _recall(posting.connection, request)
        return await _judge(posting, request, actor) if first_answer is None else first_answer


def _check(request: HoldRequest) -> None:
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


async def _recall(connection: Connection, request: HoldRequest) -> HoldResponse | None:
    buy_in = request.buy_in
    row = await (await connection.execute(_RECALL, (buy_in.hold_id,))).fetchone()
    if row is None:
        return None
    *contents, available = row
    if contents != [buy_in.player_id, buy_in.sitting_id, buy_in.amount]:
        message = "This hold's id was already used with another player, sitting or amount."
        raise Refusal(errors_pb2.REASON_ID_REUSED, message, field="buy_in.hold_id")
    return HoldResponse(held=available is None, available=available or 0)


async def _judge(posting: Posting, request: HoldRequest, actor: str) -> HoldResponse:
    connection, buy_in = posting.connection, request.buy_in
    escrow = (await read_accounts(connection, "escrow", [buy_in.sitting_id])).get(buy_in.sitting_id)
    if escrow is not None and escrow.player_id != buy_in.player_id:
        raise invalid("buy_in.player_id", "The sitting belongs to another player.")
    wallet = await lock_wallet(connection, buy_in.player_id)
    standing = await lock_standing(connection, buy_in.player_id)
    available = wallet.balance if wallet and standing.may_buy_in else 0
    if wallet is None or available < buy_in.amount:
        await _remember(connection, request, None, available)
        return HoldResponse(held=False, available=available)
    escrow = escrow or await _open_escrow(connection, request)
    entries = [(wallet, -buy_in.amount), (escrow, buy_in.amount)]
    posted = await posting.post(
        [Transaction("buy_in", actor, buy_in.hold_id, entries, request.table_id)]
    )
    await _remember(connection, request, posted.transaction_ids[0], None)
    return HoldResponse(held=True)


async def _open_escrow(connection: Connection, request: HoldRequest) -> Account:
    sitting_id, player_id = request.buy_in.sitting_id, request.buy_in.player_id
    escrow = await open_account(connection, "escrow", sitting_id, player_id, request.table_id)
    if escrow is None:
        raise RuntimeError(f"the escrow of {sitting_id} was opened without its table's lock")
    return escrow


async def _remember(
    connection: Connection, request: HoldRequest, transaction_id: int | None, available: int | None
) -> None:
    buy_in = request.buy_in
    key = (buy_in.hold_id, request.table_id, int(buy_in.hold_id.rpartition("-")[2]))
    contents = (buy_in.player_id, buy_in.sitting_id, buy_in.amount)
    await connection.execute(_REMEMBER, (*key, *contents, transaction_id, available))
