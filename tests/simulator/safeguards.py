"""Ways to take one safeguard out of the product, to show that the simulator would notice."""

from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

from riverlog.cardroom import table as pure_table
from riverlog.cardroom.rules import outages
from riverlog_gateway.watch.update_builder import Parts
from riverlog_lobby.tables.reconciler import Reconciler
from riverlog_runtime.tables.feed import TableFeed
from riverlog_table.tables.runner import TableRunner
from riverlog_wallet.table_money import holds, record_batch
from tests.simulator.stores.table import MemoryLogStore
from tests.simulator.stores.wallet import MemoryLedger

_commit_then_answer = TableRunner._commit_then_answer


@contextmanager
def _patched(*changes):
    with ExitStack() as patches:
        for change in changes:
            patches.enter_context(patch.object(*change))
        yield


def _always(value):
    return lambda *_: value


async def _nothing(*_):
    pass


def _answer_then_commit(runner, step):
    for respond, result in step.answers:
        respond(result, step.batch and step.batch.data)
    step.answers = []
    _commit_then_answer(runner, step)


async def _fill_no_gap(feed, table_id, cursor, delay_s, fill=TableFeed._fill):
    if delay_s is None:  # The read with which following a table begins.
        await fill(feed, table_id, cursor, delay_s)


def _first_players_part(parts, _player_id, seen_by=Parts.seen_by):
    return seen_by(parts, next(iter(parts.own), ""))


SAFEGUARDS = {
    name: partial(_patched, *changes)
    for name, changes in {
        "fencing": [(MemoryLogStore, "holds_lease", _always(True))],
        # An append names the row that it follows, and the server that held it. Either would do.
        "predecessor": [
            (MemoryLogStore, "follows_last_row", _always(True)),
            (MemoryLogStore, "is_same_instance", _always(True)),
        ],
        "commit-first": [(TableRunner, "_commit_then_answer", _answer_then_commit)],
        "receipts": [(pure_table, "find_receipt", _always(None))],
        # The schema holds each table's records in order too.
        "wallet-cursor": [
            (record_batch, "check_cursor", _always(True)),
            (MemoryLedger, "check_unique_keys", _always(None)),
        ],
        "remembered-refusals": [(holds, "remember_refused_holds", _nothing)],
        "gap-filling": [(TableFeed, "_fill", _fill_no_gap)],
        "fresh-clock": [(outages, "restart_clocks", _always([]))],
        "fresh-deck": [(TableRunner, "recover", _always(None))],
        "reconciling": [(Reconciler, "_mend", _nothing)],
        "own-cards": [(Parts, "seen_by", _first_players_part)],
    }.items()
}
