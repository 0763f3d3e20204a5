"""New wallets, and what a ledger of play money gives away: the welcome grant and the refill."""

import structlog

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.wallet_pb2 import ClaimRefillResponse
from riverlog_wallet.ids import player_not_found
from riverlog_wallet.ledger.accounts import lock_wallet, read_balance
from riverlog_wallet.ledger.mode import is_play_money
from riverlog_wallet.ledger.player_status import lock_status, read_statuses, why_not_paid
from riverlog_wallet.ledger.posting import Ledger, Posting
from riverlog_wallet.limits import (
    REFILL_INTERVAL_MS,
)
from riverlog_wallet.payments.payment import (
    Outcome,
    Payment,
    outcome_of,
    post_payment,
    post_payments,
    remember_outcome,
)
from riverlog_wallet.settings import WalletSettings
from riverlog_wallet.store.rows import NewAccount

log = structlog.get_logger()


class PlayMoney:
    def __init__(self, ledger: Ledger, settings: WalletSettings) -> None:
        self._ledger = ledger
        self._settings = settings

    async def open_wallets(self, player_ids: list[str], actor: str, instance: int) -> None:
        async with self._ledger.posting(instance) as posting:
            session = posting.session
            amount = self._settings.welcome_grant if await is_play_money(session) else 0
            asked = [NewAccount(player_id, player_id, None) for player_id in player_ids]
            opened = await session.open_accounts("available", asked)
            statuses = await read_statuses(session, player_ids)
            grants = {
                Payment("welcome_grant", actor, player_id, player_id, amount): wallet
                for player_id, wallet in opened.items()
                if amount and not why_not_paid(statuses[player_id], play_money=True)
            }
            outcomes = await post_payments(posting, grants) if grants else {}
        for grant, outcome in outcomes.items():
            if isinstance(outcome, Refusal):
                log.error("no welcome grant", player=grant.player_id, cause=str(outcome))

    async def claim_refill(self, player_id: str, command_id: str) -> ClaimRefillResponse:
        async with self._ledger.posting() as posting:
            amount, outcome = await self._claim_once(posting, player_id, command_id)
            balance = await read_balance(posting.session, player_id)
        if isinstance(outcome, Refusal):
            raise outcome
        return ClaimRefillResponse(amount=amount, balance=balance)

    async def _claim_once(
        self, posting: Posting, player_id: str, command_id: str
    ) -> tuple[int, Outcome]:
        session = posting.session
        wallet = await lock_wallet(session, player_id)
        if first := await session.find_answer(player_id, command_id):
            return first.amount, outcome_of(first)
        if not await is_play_money(session):
            raise _not_due("There are no refills: play money is off.")
        if wallet is None:
            raise player_not_found()
        if barred := why_not_paid(await lock_status(session, player_id), play_money=True):
            raise barred
        refill = Payment("refill", player_id, command_id, player_id, self._settings.refill_amount)
        refusal = await self._why_not_due(posting, player_id)
        outcome = refusal or await post_payment(posting, wallet, refill)
        await remember_outcome(posting, player_id, refill, outcome)
        return refill.amount, outcome

    async def _why_not_due(self, posting: Posting, player_id: str) -> Refusal | None:
        balance = await read_balance(posting.session, player_id)
        total, below = balance.available + balance.at_tables, self._settings.refill_below
        if total >= below:
            return _not_due(f"A refill is for those with under {below:,} WIN; you have {total:,}.")
        last_ms, now_ms = await posting.session.last_refill_ms(player_id), posting.clock.now_ms()
        if last_ms is not None and (wait_ms := last_ms + REFILL_INTERVAL_MS - now_ms) > 0:
            return _not_due("There is one refill in 24 hours, and you have had it.", wait_ms)
        return None


def _not_due(message: str, wait_ms: int | None = None) -> Refusal:
    return Refusal(errors_pb2.REASON_REFILL_NOT_DUE, message, limit=wait_ms)
