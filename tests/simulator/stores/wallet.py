"""The ledger on a `MemoryDatabase`, with the guards of the wallet's schema."""

from bisect import bisect_left
from contextlib import asynccontextmanager
from typing import NamedTuple

from riverlog.ledger import FIRST_HASH
from riverlog.v1.account_pb2 import ROLE_PLAYER
from riverlog.v1.wallet_pb2 import Balance
from riverlog_wallet.main import wire
from riverlog_wallet.store.protocol import ConstraintViolation
from riverlog_wallet.store.rows import (
    Account,
    ChainHead,
    Cursor,
    Holdings,
    PlayerStatus,
    SeatingBars,
    StatementLine,
)
from tests.simulator.stores import eras

# What the migration inserts is a default here, so that no going back in time can undo it.
_OUTSIDE = Account(1, "outside", "", None, None, 0)
_POOL_RECORDS = ("entry_taken", "prize", "fee_refund", "guarantee_return", "fees")
_POOL_MOVES = (*_POOL_RECORDS, "guarantee")
_NUMBERED = ("settlement", "cash_out", "buy_in_return", *_POOL_RECORDS)
_PAYMENTS = ("deposit", "withdrawal", "welcome_grant", "refill", "rake_collection", "house_funding")
_RESULTS = ("settlement", "entry_taken", "prize", "fee_refund")
_ONCE_PER_REFERENCE = ("buy_in", "deposit", "withdrawal", "welcome_grant")
_ROUTES = {
    ("entry_taken", "escrow", "prize_pool"),
    ("prize", "prize_pool", "available"),
    ("fee_refund", "prize_pool", "available"),
    ("guarantee", "house", "prize_pool"),
    ("guarantee_return", "prize_pool", "house"),
    ("fees", "prize_pool", "rake"),
    ("house_funding", "outside", "house"),
    ("house_funding", "house", "outside"),
}


class StoredTransaction(NamedTuple):
    transaction_id: int
    time_ms: int
    kind: str
    actor: str
    reference: str
    table_id: str | None
    ledger_number: int | None
    note: str
    entries: tuple
    """Pairs of an account's key, as in `balances`, and an amount."""


def wire_in_memory(settings, host):
    def stop(error):
        raise error

    store = MemoryLedgerStore(host.session)
    wire(settings, host, store, store, None, stop)


def balances(database):
    """Every account's balance, by key.

    The keys are ("available", player), ("escrow", sitting, table, player), ("rake", table),
    ("prize_pool", tournament), ("house", "") and ("outside",).
    """
    accounts = (_OUTSIDE, *database.table("wallet.accounts").values())
    return {_key_of(account): account.balance for account in accounts}


def transactions(database):
    """Every `StoredTransaction`, oldest first."""
    return list(database.table("wallet.transactions").values())


def holds(database):
    """Every `Hold` that was answered, by its id."""
    return dict(database.table("wallet.holds").items())


def cursors(database):
    """Every `Cursor`, by table."""
    return dict(database.table("wallet.cursors").items())


class MemoryLedgerStore:
    def __init__(self, session):
        self._session = session
        self._ledger = MemoryLedger(session.database)

    @asynccontextmanager
    async def transaction(self):
        async with self._session.transaction():
            yield self._ledger

    reading = transaction

    async def statement(self, player_id, before_id, most):
        return await self._session.run(lambda: self._ledger.statement(player_id, before_id, most))

    async def has_grants_and_payments(self):
        def read():
            kinds = {transaction.kind for transaction in transactions(self._session.database)}
            return bool(kinds & {"welcome_grant", "refill"}), bool(
                kinds & {"deposit", "withdrawal"}
            )

        return await self._session.run(read)

    async def set_mode_once(self, play_money):
        mode = self._session.database.table("wallet.mode")
        await self._session.run(lambda: mode.setdefault("play_money", play_money))


class MemoryLedger:
    """A `LedgerSession`. Transactions run one at a time, so it takes no locks."""

    def __init__(self, database):
        self._database = database
        self._accounts = database.table("wallet.accounts")
        self._versions = database.table("wallet.versions")
        self._transactions = database.table("wallet.transactions")
        self._cursors = database.table("wallet.cursors")
        self._holds = database.table("wallet.holds")
        self._answers = database.table("wallet.answers")
        self._chain = database.table("wallet.chain")
        self._reconciled = database.table("wallet.reconciled")
        self._limits = database.table("wallet.limits")
        # Indexes.
        self._unique = database.table("wallet.unique")
        self._funded_sittings = database.table("wallet.funded_sittings")
        self._last_refills = database.table("wallet.last_refills")
        self._statements = database.table("wallet.statements")
        self._statement_lengths = database.table("wallet.statement_lengths")

    async def open_accounts(self, kind, accounts):
        opened = {}
        for new in sorted(accounts):
            if (kind, new.name) not in self._accounts:
                account = Account(len(self._accounts) + 2, kind, *new, 0)
                opened[new.name] = self._accounts[kind, new.name] = account
        return opened

    async def read_accounts(self, kind, names, *, lock=False):
        return {name: account for name in names if (account := self._account(kind, name))}

    async def read_holdings(self, player_ids):
        return {player_id: self._holdings(player_id) for player_id in player_ids}

    async def read_player_statuses(self, player_ids, *, lock):
        rows = self._database.table("lobby.players")
        return {
            each: PlayerStatus(
                False, row.suspended, row.player.role != ROLE_PLAYER, row.player.guest
            )
            for each in player_ids
            if (row := rows.get(each))
        }

    async def seating_bars(self, table_ids, player_ids):
        """The simulator's lobby has no back office, and so no maintenance and no addresses."""
        return [SeatingBars(False, False) for _ in player_ids]

    async def read_limits(self, player_ids):
        return {each: list(own) for each in player_ids if (own := self._limits.get(each))}

    async def save_limits(self, player_id, limits):
        self._limits[player_id] = tuple(sorted(limits))

    async def net_results(self, player_id, since_ms):
        return self._sums(player_id, _RESULTS, since_ms)

    async def deposits(self, player_id, since_ms):
        return self._sums(player_id, ["deposit"], since_ms)

    def _sums(self, player_id, kinds, since_ms):
        lines = [line for line in self.statement(player_id, 2**63, 2**63) if line.kind in kinds]
        return [
            sum(n.available_change + n.at_tables_change for n in lines if n.time_ms > since)
            for since in since_ms
        ]

    async def rake_taken(self):
        return sum(account.balance for account in self._accounts.values() if account.kind == "rake")

    async def insert_transactions(self, transactions, time_ms):
        return [self._insert(transaction, time_ms) for transaction in transactions]

    async def kind_of(self, transaction_id):
        return self._transactions[transaction_id].kind

    async def last_refill_ms(self, player_id):
        return self._last_refills.get(player_id)

    async def is_play_money(self):
        return self._database.table("wallet.mode").get("play_money")

    async def lock_tables(self, table_ids):
        return {each: self._cursors.setdefault(each, Cursor(0, "")) for each in table_ids}

    async def save_cursors(self, cursors):
        self._cursors.update(cursors)

    async def find_holds(self, hold_ids):
        return {each: self._holds[each] for each in hold_ids if each in self._holds}

    async def insert_holds(self, holds):
        for hold in holds:
            _require(hold.hold_id not in self._holds, "holds_pkey")
            _require(hold.amount > 0, "holds_amount_check")
            _require((hold.transaction_id is None) != (hold.available is None), "holds_check")
            self._holds[hold.hold_id] = hold

    async def find_pool_moves(self, references):
        moves = ((reference, kind) for reference in references for kind in _POOL_MOVES)
        return {move for move in moves if ("once_per_tournament", *move) in self._unique}

    async def find_answer(self, scope, reference):
        return self._answers.get((scope, reference))

    async def insert_answer(self, scope, reference, answer, actor, time_ms):
        _require((scope, reference) not in self._answers, "answers_pkey")
        _require((answer.transaction_id is None) != (answer.refusal is None), "answers_check")
        self._answers[scope, reference] = answer

    async def chain_head(self):
        return self._chain.get(len(self._chain), ChainHead(0, FIRST_HASH))

    async def insert_links(self, links):
        for head, transaction_id in links:
            _require(head.number not in self._chain, "chain_pkey")
            self._claim("chain_transaction_id_key", transaction_id)
            self._chain[head.number] = head

    async def chain_holds(self, head):
        return self._chain.get(head.number) == head

    async def require_instance(self, instance):
        eras.require_instance(self._database, instance)

    async def latest_restore(self):
        return eras.latest_restore(self._database)

    async def report_loss(self):
        eras.report_loss(self._database)

    async def is_reconciled(self, restore_id):
        return restore_id in self._reconciled

    async def mark_reconciled(self, restore_id, operator_id, time_ms):
        self._reconciled.setdefault(restore_id, (operator_id, time_ms))

    def statement(self, player_id, before_id, most):
        def line(place):
            return self._statements[player_id, place]

        places = range(self._statement_lengths.get(player_id, 0))
        end = bisect_left(places, before_id, key=lambda place: line(place).transaction_id)
        return [line(place) for place in reversed(places[max(0, end - most) : end])]

    def check_unique_keys(self, transaction):
        if transaction.ledger_number is not None:
            self._claim("ledger_order", transaction.table_id, transaction.ledger_number)
        if transaction.kind in _ONCE_PER_REFERENCE:
            self._claim("once_per_reference", transaction.reference, transaction.kind)
        if transaction.kind in _POOL_MOVES:
            self._claim("once_per_tournament", transaction.reference, transaction.kind)

    def _claim(self, index, *key):
        _require((index, *key) not in self._unique, index)
        self._unique[index, *key] = True

    def _account(self, kind, name):
        return self._accounts.get((kind, name), _OUTSIDE if kind == "outside" else None)

    def _holdings(self, player_id):
        wallet = self._accounts.get(("available", player_id))
        if wallet is None:
            return Holdings(Balance(), {})
        escrow = {}
        for sitting_id in self._funded_sittings.get(player_id, ()):
            account = self._accounts["escrow", sitting_id]
            escrow[account.table_id] = escrow.get(account.table_id, 0) + account.balance
        version, at_tables = self._versions.get(player_id, 0), sum(escrow.values())
        balance = Balance(available=wallet.balance, at_tables=at_tables, version=version)
        return Holdings(balance, escrow)

    def _insert(self, transaction, time_ms):
        _check_shape(transaction)
        self.check_unique_keys(transaction)
        kind, actor, reference, entries, table_id, ledger_number, note = transaction
        transaction_id = len(self._transactions) + 1
        keyed = tuple((_key_of(account), amount) for account, amount in entries)
        self._transactions[transaction_id] = StoredTransaction(
            transaction_id, time_ms, kind, actor, reference, table_id, ledger_number, note, keyed
        )
        if kind == "refill":
            self._last_refills[actor] = max(time_ms, self._last_refills.get(actor, time_ms))
        changes = {}
        for account, amount in entries:
            self._change_balance(account, amount)
            if amount and account.player_id:
                changes.setdefault(account.player_id, [0, 0])[account.kind == "escrow"] += amount
        for player_id, change in changes.items():
            place = self._statement_lengths.get(player_id, 0)
            self._statement_lengths[player_id] = place + 1
            self._statements[player_id, place] = StatementLine(
                transaction_id, time_ms, kind, table_id or "", reference, actor, *change
            )
        return transaction_id

    def _change_balance(self, named, amount):
        account = self._account(named.kind, named.name)
        _require(account and account.account_id == named.account_id, "an unknown account")
        balance = account.balance + amount
        _require(balance >= 0 or account.kind in ("outside", "collected"), "no_overdraft")
        self._accounts[account.kind, account.name] = account._replace(balance=balance)
        if account.kind == "available":
            self._versions[account.name] = self._versions.get(account.name, 0) + 1
        elif account.kind == "escrow" and bool(balance) != bool(account.balance):
            funded = self._funded_sittings.get(account.player_id, ())
            others = tuple(name for name in funded if name != account.name)
            self._funded_sittings[account.player_id] = (
                (*others, account.name) if balance else others
            )


def _check_shape(transaction):
    kind, _, _, entries, table_id, ledger_number, _ = transaction
    source = (table_id is not None, ledger_number is not None)
    _require(
        kind in (*_NUMBERED, "buy_in", "guarantee", *_PAYMENTS)
        and source == (kind not in _PAYMENTS, kind in _NUMBERED),
        "transaction_has_its_source",
    )
    _require(sum(amount for _, amount in entries) == 0, "it does not sum to zero")
    for account, _ in entries:
        _require(account.table_id in (None, table_id), "an account of another table")
        _require(account.kind != "outside" or table_id is None, "between a table and the outside")
    if kind in (*_POOL_MOVES, "house_funding") or any(
        account.kind in ("prize_pool", "house") for account, _ in entries
    ):
        route = [account.kind for account, _ in sorted(entries, key=lambda entry: entry[1])]
        _require((kind, *route) in _ROUTES and entries[0][1], "a route that its kind does not have")


def _require(condition, guard):
    if not condition:
        raise ConstraintViolation(guard)


def _key_of(account):
    if account.kind == "escrow":
        return ("escrow", account.name, account.table_id, account.player_id)
    return ("outside",) if account.kind == "outside" else (account.kind, account.name)
