"""Finding and locking accounts, in the order that `store.protocol` gives."""

from typing import Literal

from riverlog.v1.wallet_pb2 import Balance
from riverlog_wallet.store.protocol import LedgerSession
from riverlog_wallet.store.rows import Account, NewAccount


async def lock_wallet(session: LedgerSession, player_id: str) -> Account | None:
    return (await session.read_accounts("available", [player_id], lock=True)).get(player_id)


async def lock_outside(session: LedgerSession) -> Account:
    return (await session.read_accounts("outside", [""], lock=True))[""]


async def read_house(session: LedgerSession, *, lock: bool) -> Account | None:
    """None until an operator has first funded it."""
    return (await session.read_accounts("house", [""], lock=lock)).get("")


async def table_accounts(
    session: LedgerSession, kind: Literal["rake", "prize_pool"], table_ids: list[str]
) -> dict[str, Account]:
    """Each table or tournament has its own, so that none waits for another. They must be locked."""
    found = await session.read_accounts(kind, table_ids)
    missing = [NewAccount(each, None, each) for each in table_ids if each not in found]
    return found | await session.open_accounts(kind, missing)


async def read_balance(session: LedgerSession, player_id: str) -> Balance:
    return (await session.read_holdings([player_id]))[player_id].balance
