"""All that a tournament knows. It follows from its events alone, and only `evolve` changes it.

The fields are plain data or events, so a snapshot stores it as it is. A `dict` of `None` is a set
that keeps its order, so that every replay makes the same choices.
"""

from dataclasses import dataclass, field
from hashlib import sha256

from riverlog.ids import encode_id
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import tournament_events_pb2 as tev
from riverlog.v1 import tournament_pb2 as pb

MAX_SEATS = 9


def derived_id(*parts: str | int) -> str:
    """The id of something that may be opened twice, and must be the same both times."""
    return encode_id(sha256("/".join(map(str, parts)).encode()).digest())


@dataclass(slots=True)
class Entry:
    id: str
    player_id: str
    entered_ms: int
    stack: int
    status: pb.EntryStatus.ValueType = pb.ENTRY_STATUS_ENTERED
    table_id: str = ""
    """Once it is on its way there."""
    seated: bool = False
    just_moved: bool = False
    place: int = 0
    prize: int = 0
    final: bool = False
    last_record: int = 0
    """The ledger number of the last record that pays it anything."""

    @property
    def number(self) -> int:
        """Lower for an earlier entry."""
        return int(self.id.rpartition("-")[2])


@dataclass(slots=True, order=True)
class Out:
    """The lower is the worse place. Two that differ only in the entry tie."""

    time_ms: int
    stack_before: int
    entry_id: str


@dataclass(slots=True)
class Receipt:
    """What a request came to, kept for its retries."""

    time_ms: int
    entry_id: str = ""
    """Empty for a withdrawal."""
    answer: tev.HoldAnswered | None = None


@dataclass(slots=True)
class Player:
    entry_id: str = ""
    """The latest that counts."""
    entries: int = 0
    withdrawals: int = 0


@dataclass(slots=True)
class TournamentTable:
    """A table as its tournament last heard of it, with what has been ordered since."""

    id: str
    number: int
    entries: dict[str, None] = field(default_factory=dict)
    directed: int = 0
    outbox: list[ev.Directive] = field(default_factory=list)
    """Those that no report has yet shown to be obeyed."""
    keep: int | None = None
    """0 for a table that is being broken up, or closed."""
    closing: bool = False
    heard: int = 0
    heard_seq: int = 0
    heard_ms: int = 0
    last_hand_ms: int = 0
    busy: bool = False

    @property
    def size(self) -> int:
        """Once those who are to be lifted have gone."""
        return len(self.entries) if self.keep is None else min(self.keep, len(self.entries))


def _by_size() -> list[dict[str, None]]:
    return [{} for _ in range(MAX_SEATS + 1)]


@dataclass(slots=True)
class TournamentState:
    id: str
    seq: int = 0
    time_ms: int = 0
    """Of the last event."""
    announced: tev.Announced = field(default_factory=tev.Announced)
    announced_ms: int = 0
    started_ms: int = 0
    ended_ms: int = 0
    cancellation: pb.Cancellation.ValueType = pb.CANCELLATION_UNSPECIFIED
    paused: bool = False
    pause_ids: list[str] = field(default_factory=list)
    """Of the latest orders to pause or to go on."""
    successor_id: str = ""

    # Entries.
    holds: dict[str, tev.EntryRequested] = field(default_factory=dict)
    """Those that the wallet has yet to answer, by id."""
    asking: dict[str, None] = field(default_factory=dict)
    """Their players."""
    receipts: dict[str, dict[str, Receipt]] = field(default_factory=dict)
    """By player and command id, both oldest first."""
    players: dict[str, Player] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    counted: int = 0
    """The entries that were not refunded."""
    touched: dict[str, None] = field(default_factory=dict)
    """Entries with news for their players. No rule reads it, and the owner empties it."""

    # The clock.
    level: int = 1
    on_break: bool = False
    ends_ms: int = 0
    stopped_ms: int = 0
    """Since when the clock has stood still, if it does."""
    terms: ev.Terms = field(default_factory=ev.Terms)

    # Seating.
    waiting: dict[str, ev.Entrant] = field(default_factory=dict)
    """Entries with chips and no table: new, or carried from one."""
    tables: dict[str, TournamentTable] = field(default_factory=dict)
    tables_opened: int = 0
    by_size: list[dict[str, None]] = field(default_factory=_by_size)
    """The tables that stay open."""
    to_be_lifted: int = 0
    lifting: dict[str, None] = field(default_factory=dict)
    unsettled: dict[str, None] = field(default_factory=dict)
    """The tables that have a hand to finish, or a directive to obey."""
    in_maintenance: dict[str, None] = field(default_factory=dict)
    hand_for_hand: bool = False
    round_ms: int = 0
    """During a round of hand for hand, the one time at which all who go out in it count as out."""

    # Places.
    prizes: list[int] = field(default_factory=list)
    """Empty until entry has closed."""
    outs: list[Out] = field(default_factory=list)
    """Worst first."""
    placed: int = 0
    """How many places are final: those of the first `outs`, and in the end the others."""
    floor_ms: int = 0
    """Nobody can go out before this any more, whatever a table's clock says."""
    cut_ms: int = 0
    cut_set_ms: int = 0
    awaited: dict[str, int] = field(default_factory=dict)
    """The tables whose marks the cut waits for, with those directives' numbers."""

    # Money.
    guarantee_answer: tev.HoldAnswered | None = None
    guarantee_unused: int = 0
    """Held, and neither returned nor made part of the prizes."""
    pool_balance: int = 0
    """What the prize pool's account holds once the wallet has all records."""
    ledger_number: int = 0
    records: dict[int, tev.MoneyMoved] = field(default_factory=dict)
    """Those that the wallet is not yet known to have."""

    @property
    def plan(self) -> pb.TournamentPlan:
        return self.announced.plan

    @property
    def left(self) -> int:
        return self.counted - len(self.outs)

    @property
    def open_tables(self) -> int:
        return sum(map(len, self.by_size))

    @property
    def awaits_guarantee(self) -> bool:
        return self.guarantee_answer is None and self.plan.guarantee > 0

    @property
    def entry_open(self) -> bool:
        return not (self.prizes or self.cancellation or self.awaits_guarantee)

    @property
    def ending(self) -> bool:
        return bool(self.cancellation) or (bool(self.prizes) and self.left == 1)

    @property
    def clock_runs(self) -> bool:
        return bool(self.started_ms) and not (self.stopped_ms or self.ending)

    def entry_of(self, player_id: str) -> Entry | None:
        """The player's latest that was not refunded."""
        player = self.players.get(player_id)
        return self.entries.get(player.entry_id) if player else None

    def prize_of(self, place: int) -> int:
        return self.prizes[place - 1] if 0 < place <= len(self.prizes) else 0
