"""The lobby's stores in memory: one module for each, on the tables and indexes in `rows`."""

from riverlog_lobby.main import Stores, wire
from tests.simulator.stores.leases import MemoryLeaseStore
from tests.simulator.stores.lobby.accounts import MemoryAccountStore
from tests.simulator.stores.lobby.cleanup import MemoryCleanupStore
from tests.simulator.stores.lobby.seating import MemorySeatingStore
from tests.simulator.stores.lobby.table_list import MemoryTableListStore


def memory_stores(session):
    return Stores(
        accounts=MemoryAccountStore(session),
        seating=MemorySeatingStore(session),
        table_list=MemoryTableListStore(session),
        projection=MemoryTableListStore(session),
        cleanup=MemoryCleanupStore(session),
        leases=MemoryLeaseStore(session, "lobby"),
    )


def wire_in_memory(settings, host):
    """A lobby for guests: it has no passwords and no staff."""
    wire(settings, host, memory_stores(host.session))
