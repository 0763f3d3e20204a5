"""What the ledger must hold for a tournament: its entries, its guarantee and its records."""

from riverlog.v1.tournament_events_pb2 import MoneyMoved, TournamentEvent
from riverlog.verifier.findings import Findings
from riverlog.verifier.money import LedgerCheck

_ROUTES: dict[int, tuple[str, str, str]] = {
    MoneyMoved.KIND_ENTRY_TAKEN: ("entry_taken", "escrow", "prize_pool"),
    MoneyMoved.KIND_ENTRY_REFUNDED: ("buy_in_return", "escrow", "available"),
    MoneyMoved.KIND_PRIZE: ("prize", "prize_pool", "available"),
    MoneyMoved.KIND_FEE_REFUNDED: ("fee_refund", "prize_pool", "available"),
    MoneyMoved.KIND_GUARANTEE_RETURNED: ("guarantee_return", "prize_pool", "house"),
    MoneyMoved.KIND_FEES_TAKEN: ("fees", "prize_pool", "rake"),
}
"""The kind of transaction, the kind of account that pays, and the kind that is paid."""


class PoolCheck(LedgerCheck):
    def __init__(self, tournament_id: str, findings: Findings, *, up_since_ms: int = 0) -> None:
        super().__init__(tournament_id, findings, up_since_ms=up_since_ms)
        self._price = 0

    def event(self, event: TournamentEvent) -> None:
        hold_id = f"{self._table_id}-{event.seq}"
        match event.WhichOneof("kind"):
            case "announced":
                plan = event.announced.plan
                self._price = plan.buy_in + plan.fee
                if amount := plan.guarantee:
                    entries = [("house", "", -amount), ("prize_pool", self._table_id, amount)]
                    self._expect_hold(event, hold_id, "guarantee", entries)
            case "entry_requested":
                player_id, price = event.entry_requested.player_id, self._price
                entries = [("available", player_id, -price), ("escrow", hold_id, price)]
                self._expect_hold(event, hold_id, "buy_in", entries)
            case "hold_answered":
                self._answer_in_log(event.hold_answered.hold_id, event.hold_answered.held)
            case "money_moved":
                self._expect_record(event, event.money_moved)
            case "records_applied":
                self._known_paid = max(self._known_paid, event.records_applied.ledger_number)

    def _expect_record(self, event: TournamentEvent, moved: MoneyMoved) -> None:
        kind, payer, payee = _ROUTES.get(moved.kind, ("record of no known kind", "", ""))
        names = {"escrow": moved.entry_id, "available": moved.player_id, "house": ""}
        entries = [
            (account, names.get(account, self._table_id), amount)
            for account, amount in ((payer, -moved.amount), (payee, moved.amount))
        ]
        self._expect(event, moved.ledger_number, kind, entries)
