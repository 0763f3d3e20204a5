"""Shares the tables of `audit verify` among processes. A table stays with the one that began it.

Each worker imports this module, so it is kept apart from the commands and all that they import.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from riverlog.v1.evidence_pb2 import Evidence
from riverlog.verifier.tables import LocalTableChecks, TableTask, Verdict
from riverlog_runtime.process.garbage_collector import calm_collector

_BATCH_BYTES = 128 * 1024
_MAX_SENT_BYTES = 32 * 1024 * 1024
"""Of evidence that the workers have yet to check. Beyond it, the reader waits."""
_BYTES_PER_ITEM = 100
"""About what Python adds to a record."""

_Item = TableTask | tuple[str, bytes]

_own_tables = LocalTableChecks()
"""In a worker."""


@dataclass(slots=True)
class _Worker:
    process: ProcessPoolExecutor
    batch: list[_Item] = field(default_factory=list)
    batch_bytes: int = 0
    sent_bytes: int = 0
    open_tables: int = 0
    verdicts: deque[Verdict] = field(default_factory=deque)


class _Sent(NamedTuple):
    worker: _Worker
    size: int
    verdicts: Future[list[Verdict]]


class SharedTableChecks:
    """A `TableChecks`. Raises `BrokenExecutor` if a worker dies."""

    def __init__(self, jobs: int) -> None:
        spawning = multiprocessing.get_context("spawn")
        # A process starts only with its first batch.
        self._workers = [_Worker(ProcessPoolExecutor(1, spawning, _start)) for _ in range(jobs)]
        self._worker_of: dict[str, _Worker] = {}
        self._sent: deque[_Sent] = deque()
        self._ended: deque[_Worker] = deque()
        """Who owes each verdict that has not been given."""

    def close(self) -> None:
        for worker in self._workers:
            worker.process.shutdown(cancel_futures=True)

    def begin(self, task: TableTask) -> None:
        worker = min(self._workers, key=lambda w: (w.open_tables, w.sent_bytes + w.batch_bytes))
        worker.open_tables += 1
        self._worker_of[task.table_id] = worker
        self._add(worker, task, _BYTES_PER_ITEM * len(task.signed))

    def take(self, table_id: str, record: Evidence) -> None:
        worker, data = self._worker_of[table_id], record.SerializeToString()
        if record.HasField("table_end"):
            del self._worker_of[table_id]
            worker.open_tables -= 1
            self._ended.append(worker)
        self._add(worker, (table_id, data), len(data))

    def verdicts(self, *, wait: bool) -> list[Verdict]:
        if wait and self._ended:
            for worker in self._workers:
                self._send(worker)
        while self._sent and (wait or self._sent[0].verdicts.done()):
            self._receive()
        verdicts = []
        while self._ended and self._ended[0].verdicts:
            verdicts.append(self._ended.popleft().verdicts.popleft())
        return verdicts

    def _add(self, worker: _Worker, item: _Item, size: int) -> None:
        worker.batch.append(item)
        worker.batch_bytes += size + _BYTES_PER_ITEM
        if worker.batch_bytes >= _BATCH_BYTES:
            self._send(worker)
            while sum(each.sent_bytes for each in self._workers) > _MAX_SENT_BYTES:
                self._receive()

    def _send(self, worker: _Worker) -> None:
        if worker.batch:
            verdicts = worker.process.submit(_check, worker.batch)
            self._sent.append(_Sent(worker, worker.batch_bytes, verdicts))
            worker.sent_bytes += worker.batch_bytes
            worker.batch, worker.batch_bytes = [], 0

    def _receive(self) -> None:
        worker, size, verdicts = self._sent.popleft()
        worker.verdicts += verdicts.result()
        worker.sent_bytes -= size


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to answer.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    calm_collector()


def _end_with_parent() -> None:
    """A pool's worker would otherwise wait for ever for a command that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _check(batch: list[_Item]) -> list[Verdict]:
    for item in batch:
        if isinstance(item, TableTask):
            _own_tables.begin(item)
        else:
            _own_tables.take(item[0], Evidence.FromString(item[1]))
    return _own_tables.verdicts(wait=True)
