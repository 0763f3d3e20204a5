"""The table as a whole: opening, its options and rules, pauses and closing."""

from riverlog.cardroom.evolve.checks import Evolver, require
from riverlog.cardroom.options import are_known
from riverlog.cardroom.state import TableState
from riverlog.cardroom.versions import UnknownEvent, check_version
from riverlog.v1.events_pb2 import Event
from riverlog.v1.game_pb2 import TableSettings
from riverlog.v1.view_pb2 import Hosting


def _table_opened(state: TableState, event: Event) -> None:
    opened = event.table_opened
    require(not opened.settings.HasField("options"), "a table's options have their own event")
    state.settings = opened.settings
    state.creator_id = opened.creator_id
    state.invitation_hash = opened.invitation_hash
    state.empty_since_ms = event.time_ms
    if opened.settings.private:
        state.hosting = Hosting(host_id=opened.creator_id)


def _options_set(state: TableState, event: Event) -> None:
    options = event.options_set.options
    require(event.seq == 2, "a table's options were changed")
    if not are_known(options):
        raise UnknownEvent("the table has an option that this release does not know")
    if options.ByteSize():
        settings = TableSettings(options=options)
        settings.MergeFrom(state.settings)
        state.settings = settings


def _rules_adopted(state: TableState, event: Event) -> None:
    version = event.rules_adopted.version
    check_version(version)
    require(version > state.rules_version, "the rules did not move on to a later version")
    state.rules_version = version


def _table_closed(state: TableState, _: Event) -> None:
    require(not state.seats, "the table closed with players seated")
    state.closed = True
    state.waiting.clear()


def _pause_ordered(state: TableState, event: Event) -> None:
    state.paused = event.pause_ordered.paused


def _maintenance_ordered(state: TableState, event: Event) -> None:
    state.maintenance = event.maintenance_ordered.on


def _closing_ordered(state: TableState, _: Event) -> None:
    state.closing = True
    state.waiting.clear()


def _pause_started(state: TableState, event: Event) -> None:
    state.pause_until_ms = event.pause_started.until_ms


EVOLVERS: dict[str, Evolver] = {
    "table_opened": _table_opened,
    "options_set": _options_set,
    "rules_adopted": _rules_adopted,
    "table_closed": _table_closed,
    "pause_ordered": _pause_ordered,
    "maintenance_ordered": _maintenance_ordered,
    "closing_ordered": _closing_ordered,
    "pause_started": _pause_started,
}
