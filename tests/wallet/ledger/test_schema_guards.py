"""What the database refuses by itself, should the service ever be wrong."""

import psycopg
import pytest

from tests.harness.servers import run_sql

_HEAD = """
    INSERT INTO transactions
        (transaction_id, time_ms, kind, actor, reference, note, entry_count, table_id,
        ledger_number)
    VALUES (%(id)s, 0, 'settlement', '', '', '', %(count)s, 't', %(id)s)
"""
_ENTRIES = """
    INSERT INTO entries (transaction_id, position, account_id, player_id, amount)
    SELECT id, position, coalesce(account_id, 0), player_id, amount
    FROM unnest(%s::bigint[], %s::integer[], %s::text[], %s::bigint[])
        AS given (id, position, name, amount)
    LEFT JOIN accounts USING (name)
"""
_SCENE = """
    INSERT INTO accounts (kind, name, player_id, table_id) VALUES
        ('available', 'ann', 'ann', NULL), ('rake', 't', NULL, 't'), ('escrow', 'u-1', 'ann', 'u'),
        ('escrow', 't-1', 'ann', 't'), ('escrow', 't-2', 'bo', 't');
    INSERT INTO transactions (transaction_id, time_ms, kind, actor, reference, note, entry_count)
    VALUES (1, 0, 'deposit', '', 'first', '', 2)
"""


def enter(connection, *entries):
    """Each is (transaction, position, account's name, amount)."""
    connection.execute(_ENTRIES, [list(column) for column in zip(*entries, strict=True)])


def post(connection, *transactions, first_id=10):
    entries = []
    for number, amounts in enumerate(transactions, first_id):
        connection.execute(_HEAD, {"id": number, "count": len(amounts)})
        entries += [(number, place, *entry) for place, entry in enumerate(amounts.items(), 1)]
    enter(connection, *entries)


@pytest.fixture
def ledger(backends):
    """The service's role, in a transaction that is undone. Ann has 60 available and 40 at `t`."""
    with psycopg.connect(backends.role_dsn("wallet")) as connection:
        connection.execute(_SCENE)
        enter(connection, (1, 1, "ann", 100), (1, 2, "", -100))
        post(connection, {"ann": -40, "t-1": 40}, first_id=2)
        yield connection
        connection.rollback()


def test_entries_move_the_balances(ledger):
    post(ledger, {"t-1": -40, "t-2": 39, "t": 1}, {"t-2": -9, "t-1": 9})
    balances = dict(ledger.execute("SELECT name, balance FROM accounts"))
    assert balances == {"": -100, "ann": 60, "t-1": 9, "t-2": 30, "t": 1, "u-1": 0}


@pytest.mark.parametrize(
    ("transactions", "cause"),
    [
        ([{"t-1": -1, "t-2": 2}], "sum to zero"),
        ([{"t-1": -1, "t-2": 2}, {"t-1": -2, "t-2": 1}], "sum to zero"),
        ([{"t-1": 2**63 - 1, "t-2": 2**63 - 1, "t": 2}], "sum to zero"),
        ([{"ann": -61, "t-1": 61}], "no_overdraft"),
        ([{"t-1": -41, "t-2": 41}], "no_overdraft"),
        ([{"t": -1, "t-1": 1}], "no_overdraft"),
        ([{"t-1": -41, "t-2": 41}, {"t-2": -41, "t-1": 41}], "no_overdraft"),
        ([{"t-1": -1, "nobody": 1}], "unknown account"),
        ([{"t-1": -1, "u-1": 1}], "another table"),
        ([{"": -1, "t-1": 1}], "the outside"),
    ],
)
def test_unsound_transactions_are_refused(ledger, transactions, cause):
    with pytest.raises(psycopg.errors.CheckViolation, match=cause):
        post(ledger, *transactions)


@pytest.mark.parametrize("transaction_id", [2, 99], ids=["a posted one", "none"])
def test_entries_come_only_with_their_transaction(ledger, transaction_id):
    with pytest.raises(psycopg.errors.CheckViolation, match="entries that it declares"):
        enter(ledger, (transaction_id, 3, "ann", -1), (transaction_id, 4, "t-1", 1))


@pytest.mark.parametrize(
    "statement",
    [
        statement.format(table=table, column=column)
        for table, column in {
            "transactions": "note",
            "entries": "amount",
            "holds": "available",
            "answers": "refusal",
            "chain": "hash",
            "accounts": "balance",
        }.items()
        for statement in (
            "UPDATE {table} SET {column} = NULL",
            "DELETE FROM {table}",
            "TRUNCATE {table}",
        )
    ]
    + [
        "INSERT INTO accounts (kind, name, player_id, balance) VALUES ('available', 'a', 'a', 5)",
        "UPDATE accounts SET player_id = 'bo'",
        "DELETE FROM cursors",
        "ALTER TABLE entries DISABLE TRIGGER post_entries",
    ],
)
def test_the_service_cannot_rewrite_the_books(backends, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        run_sql(backends.role_dsn("wallet"), statement)
