"""Finding and locking accounts, in the order that `store.protocol` gives."""

from riverlog.v1.wallet_pb2 import Balance
from riverlog_wallet.store.protocol import LedgerSession
from riverlog_wallet.store.rows import Account, NewAccount


async def lock_wallet(session: LedgerSession, player_id: str) -> Account | None:
    return (await session.read_accounts("available", [player_id], lock=True)).get(player_id)


async def lock_outside(session: LedgerSession) -> Account:
    return (await session.read_accounts("outside", [""], lock=True))[""]


async def rake_accounts(session: LedgerSession, table_ids: list[str]) -> dict[str, Account]:
    """Each table has its own, so that tables never wait for each other. They must be locked."""
    found = await session.read_accounts("rake", table_ids)
    missing = [NewAccount(each, None, each) for each in table_ids if each not in found]
    return found | await session.open_accounts("rake", missing)


async def read_balance(session: LedgerSession, player_id: str) -> Balance:
    return (await session.read_holdings([player_id]))[player_id].balance
