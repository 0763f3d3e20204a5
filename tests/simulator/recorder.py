"""Keeps what the checks need: all that reached the players, each history of the log, a trace."""

import asyncio
import hashlib
from collections import Counter, defaultdict
from contextlib import contextmanager
from typing import NamedTuple

import structlog

from riverlog.v1.table_pb2 import PlayRequest, PlayResponse
from tests.chaos.bots import Answer
from tests.simulator.stores.table import logs
from tests.simulator.world.loop import current_process

_PLAY = "/riverlog.v1.TableService/Play"


class StepBack(NamedTuple):
    time_ms: int
    before: dict
    """Each table's rows, just before the database went back."""
    kept: dict
    """How many of them were left."""
    excuses_recovery: bool


class Recorder:
    def __init__(self, world):
        self.digest = hashlib.sha256()
        self.trace = []
        self.surprises = []
        """What services logged with a traceback."""
        self.steps_back = []
        self.updates = defaultdict(list)
        """By table: (player id, update), as they arrived."""
        self.answers = defaultdict(list)
        self.deals = Counter()
        """By table, how many hands have been seen to start."""
        self._commitments = set()
        self._database = world.database
        self._players = {}
        self._kinds = {}
        self._loop = asyncio.get_running_loop()

    def say(self, text):
        self.trace.append(f"{self._loop.time():9.3f}  {text}")

    def hear_request(self, caller, path, data):
        if path == _PLAY and (command := PlayRequest.FromString(data).command).id:
            self._kinds[caller, command.id] = command.WhichOneof("kind")

    def hear_response(self, caller, path, data):
        if not caller.name.startswith("player"):
            return
        self.digest.update(caller.name.encode() + data)
        if path != _PLAY:
            return
        frame = PlayResponse.FromString(data)
        player_id = frame.authenticated.player_id or self._players.get(caller)
        self._players[caller] = player_id
        for update in frame.updates:
            self.updates[update.table_id].append((player_id, update))
            if (commitment := update.table.hand.commitment) not in self._commitments:
                self._commitments.add(commitment)
                self.deals[update.table_id] += 1
        for result in frame.results:
            if not result.error.retryable:
                kind, reason = self._kinds[caller, result.command_id], result.error.reason
                named = result.table_id, player_id, result.command_id
                self.answers[result.table_id].append(Answer(*named, kind, result.seq, reason))

    @contextmanager
    def going_back(self, excuses_recovery):
        before = logs(self._database)
        yield
        kept = {table_id: rows[-1].seq for table_id, rows in logs(self._database).items()}
        self.steps_back.append(StepBack(self._database.now_ms(), before, kept, excuses_recovery))

    @contextmanager
    def reading_logs(self):
        before = structlog.get_config()
        structlog.configure(
            processors=[self._note_log_line],
            wrapper_class=structlog.make_filtering_bound_logger("warning"),
            cache_logger_on_first_use=False,
        )
        try:
            yield
        finally:
            structlog.configure(**before)

    def _note_log_line(self, logger, level, entry):
        process = current_process()
        if process and not process.dead:
            has_trace = entry.get("exc_info")
            entry = structlog.processors.format_exc_info(logger, level, entry)
            fields = " ".join(f"{key}={value}" for key, value in entry.items() if key != "event")
            self.say(line := f"{process.name}: {entry['event']} {fields}")
            if has_trace:
                self.surprises.append(line)
        raise structlog.DropEvent
