"""New wallets, and what a ledger of play money gives away: the welcome grant and the refill."""

import structlog

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.wallet_pb2 import ClaimRefillResponse
from riverlog_runtime.postgres.database import Connection
from riverlog_runtime.process.clock import now_ms
from riverlog_wallet.accounts import lock_wallet, open_account, read_balance
from riverlog_wallet.books import Books, Posting
from riverlog_wallet.ids import player_not_found
from riverlog_wallet.limits import REFILL_INTERVAL_MS
from riverlog_wallet.mode import is_play_money
from riverlog_wallet.outside import Crossing, Outcome, cross, recall, remember
from riverlog_wallet.settings import WalletSettings
from riverlog_wallet.standing import lock_standing

log = structlog.get_logger()

_LAST_REFILL = "SELECT max(time_ms) FROM transactions WHERE kind = 'refill' AND actor = %s"


class PlayMoney:
    def __init__(self, books: Books, settings: WalletSettings) -> None:
        self._books = books
        self._settings = settings

    async def open_wallet(self, player_id: str, actor: str, instance: int) -> None:
        async with self._books.posting(instance) as posting:
            connection = posting.connection
            amount = self._settings.welcome_grant if await is_play_money(connection) else 0
            wallet = await open_account(connection, "available", player_id, player_id, None)
            standing = await lock_standing(connection, player_id)
            if wallet is not None and amount and not standing.why_not_paid(play_money=True):
                grant = Crossing("welcome_grant", actor, player_id, player_id, amount)
                if isinstance(outcome := await cross(posting, wallet, grant), Refusal):
                    log.error("no welcome grant", player=player_id, cause=str(outcome))

    async def claim_refill(self, player_id: str, command_id: str) -> ClaimRefillResponse:
        async with self._books.posting() as posting:
            amount, outcome = await self._claim_once(posting, player_id, command_id)
            balance = await read_balance(posting.connection, player_id)
        if isinstance(outcome, Refusal):
            raise outcome
        return ClaimRefillResponse(amount=amount, balance=balance)

    async def _claim_once(
        self, posting: Posting, player_id: str, command_id: str
    ) -> tuple[int, Outcome]:
        connection = posting.connection
        wallet = await lock_wallet(connection, player_id)
        if first := await recall(connection, player_id, command_id):
            return first.amount, first.outcome
        if not await is_play_money(connection):
            raise _not_due("There are no refills: play money is off.")
        if wallet is None:
            raise player_not_found()
        if barred := (await lock_standing(connection, player_id)).why_not_paid(play_money=True):
            raise barred
        refill = Crossing("refill", player_id, command_id, player_id, self._settings.refill_amount)
        refusal = await self._why_not_due(connection, player_id)
        outcome = refusal or await cross(posting, wallet, refill)
        await remember(connection, player_id, refill, outcome)
        return refill.amount, outcome

    async def _why_not_due(self, connection: Connection, player_id: str) -> Refusal | None:
        balance = await read_balance(connection, player_id)
        total, below = balance.available + balance.at_tables, self._settings.refill_below
        if total >= below:
            return _not_due(f"A refill is for those with under {below:,} WIN; you have {total:,}.")
        [(last_ms,)] = await (await connection.execute(_LAST_REFILL, (player_id,))).fetchall()
        if last_ms is not None and (wait_ms := last_ms + REFILL_INTERVAL_MS - now_ms()) > 0:
            return _not_due("There is one refill in 24 hours, and you have had it.", wait_ms)
        return None


def _not_due(message: str, wait_ms: int | None = None) -> Refusal:
    return Refusal(errors_pb2.REASON_REFILL_NOT_DUE, message, limit=wait_ms)
