"""A log in its owner's memory: under which lease it is written, and how far each part has come."""

from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple, TypeVar

from riverlog.ids import partition_of
from riverlog_runtime.owned_log.eras import Era
from riverlog_runtime.owned_log.store import Mark, Snapshot

_MAX_UNPUBLISHED = 64
"""What falls out of the queue is read from the log again."""


class Head(NamedTuple):
    """A log's last event that is known to have been committed."""

    seq: int
    hash: bytes
    time_ms: int
    made_seq: int = 0
    """From a former owner, the last event that it had made, committed or not."""


class Message(NamedTuple):
    """A run of a log's events, as it is published."""

    first_seq: int
    last_seq: int
    data: bytes


class OwnedLog(ABC):
    """A subclass adds the state that the events make, which runs ahead of `committed_seq`."""

    def __init__(self, mark: Mark, head: Head, subject: str, epoch: int, era: Era) -> None:
        self.id = mark.log_id
        self.subject = subject
        self.partition = partition_of(self.id)
        self.epoch = epoch
        self.era = era
        self.gone = False
        """Set when the log is let go; every task that works for it then stops."""
        self.steps_in_flight = 0
        self.head = head
        """The last event in the log, which the next append must follow."""
        self.confirmed = False
        """Whether the era is known to have lasted past the loading. Otherwise the log may have been
        read from a database that had already gone back."""
        self.doubted_seq = 0
        """The end of a log in doubt, which nobody may be told was whole."""
        self.committed_seq = head.seq
        self.published_seq = min(mark.published_seq, head.seq)  # Rows may have been lost.
        self.paid_seq = mark.paid_seq
        self.unpublished: deque[Message] = deque(maxlen=_MAX_UNPUBLISHED)
        self.unsaved_snapshot: Snapshot | None = None

    @property
    @abstractmethod
    def made_seq(self) -> int:
        """The last event that has been made, committed or not."""

    @property
    @abstractmethod
    def closed(self) -> bool:
        """Nothing can happen any more that a loss of the log's end would make unfair."""

    @property
    @abstractmethod
    def finished(self) -> bool:
        """Nothing is left to commit, publish or pay, ever, so the log can be retired."""

    @abstractmethod
    def stop(self) -> None:
        """It has been let go: cancel its timers, and send away whoever waits on it."""

    def former_head(self) -> Head | None:
        """What this replica can vouch for once it has let the log go."""
        if self.closed or not self.confirmed or self.head.seq <= self.doubted_seq:
            return None
        return self.head._replace(made_seq=self.made_seq)


L = TypeVar("L", bound=OwnedLog)
