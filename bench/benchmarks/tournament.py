"""`tournament`: how soon a large field is dealt in, and what a player's going out costs.

Each entrant has a WebSocket of their own. The cost is all the CPU that a process uses, for hands,
moves, places and prizes, divided by the players who went out meanwhile.
"""

import asyncio
import math
import time

from bench.figures import Figures
from bench.load.connections import open_websocket
from bench.load.entrants import Entrant, Field
from bench.load.targets import Riverlog, bearer, riverlog
from bench.stack import Failed
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.tournament_pb2_grpc import TournamentServiceStub

_LARGE, _SMALL, _WARMING = 5_000, 500, 50
_FEWEST = 20
_ENTERING_AT_ONCE = 64
_WAIT_S = 600
_LOOK_S = 0.1
_HOUR_MS, _LONGEST_TURN_MS = 3_600_000, 600_000
_FIRST_DEALS = """
    SELECT count(*), max(time_ms) FROM (
        SELECT min(time_ms) AS time_ms FROM riverlog_table.log_rows
        WHERE types LIKE '%%hand_started%%' GROUP BY table_id
    ) first WHERE time_ms >= %s
"""


class _Tournament:
    """A private sit-and-go, which starts with its last entry."""

    def __init__(self, target: Riverlog, entries: int) -> None:
        self._target = target
        self._entries = entries
        self._stub = TournamentServiceStub(target.channel)
        self._field = Field(target.tally)
        self._entering = asyncio.Semaphore(_ENTERING_AT_ONCE)
        self._attending: list[asyncio.Task[None]] = []
        self._creator = ""
        self._view = pb.TournamentView()

    async def measure(self) -> Figures:
        try:
            async with asyncio.timeout(_WAIT_S):
                await self._create()
                await asyncio.gather(*(self._enter() for _ in range(self._entries)))
                return {"entries": self._entries} | await self._start() | await self._play()
        finally:
            for task in self._attending:
                task.cancel()
            await asyncio.gather(*self._attending, return_exceptions=True)

    async def _create(self) -> None:
        plan = pb.TournamentPlan(
            name="Benchmark",
            buy_in=1_000,
            max_entries=self._entries,
            starting_stack=10_000,
            levels=[pb.Level(small_blind=25, big_blind=50, length_ms=_HOUR_MS)],
            pace=pb.Pace(turn_ms=_LONGEST_TURN_MS, hand_pause_ms=0, street_pause_ms=0, call_ms=0),
        )
        self._creator = await self._target.guest()
        request = pb.CreatePrivateTournamentRequest(command_id="open", plan=plan)
        created = await self._stub.CreatePrivateTournament(request, metadata=bearer(self._creator))
        self._view = created.tournament

    async def _enter(self) -> None:
        async with self._entering:
            token = await self._target.guest()
            connection = await open_websocket(self._target.stack.record.http_address)
            entrant = Entrant(connection, self._field)
            self._attending.append(asyncio.create_task(entrant.attend(token)))
            await entrant.signed_in.wait()
            request = pb.EnterTournamentRequest(
                command_id="enter",
                tournament_id=self._view.listing.tournament_id,
                invitation_code=self._view.invitation_code,
            )
            await self._stub.EnterTournament(request, metadata=bearer(token))

    async def _start(self) -> Figures:
        seen_at = self._field.first_cards_at
        while len(seen_at) < self._entries:
            await self._pause()
        view = await self._look()
        started_ms, stack = view.listing.started_ms, self._target.stack
        [(tables, dealt_ms)] = await asyncio.to_thread(stack.sql, _FIRST_DEALS, [started_ms])
        if tables != view.tables:
            raise Failed(f"{tables:,} of {view.tables:,} tables have dealt.")
        return {
            "tables": tables,
            "dealt_s": (dealt_ms - started_ms) / 1000,
            "cards_seen_s": max(seen_at) - started_ms / 1000,
        }

    async def _play(self) -> Figures:
        field, before, started = self._field, self._target.processes.cpu_s(), time.perf_counter()
        field.play()
        while field.out < self._entries // 2:
            await self._pause()
        first_half = self._ms_each(before, field.out)
        while field.out < self._entries or not (await self._look()).paid_out:
            await self._pause()
        return {
            "cpu_ms_first_half": first_half,
            "cpu_ms": self._ms_each(before, self._entries - 1),
            "played_s": time.perf_counter() - started,
        }

    def _ms_each(self, before: dict[str, float], out: int) -> dict[str, float]:
        after, servers = self._target.processes.cpu_s(), self._target.processes.pids
        used = {name: 1000 * (after[name] - before[name]) / out for name in servers}
        return used | {"all": sum(used.values())}

    async def _look(self) -> pb.TournamentView:
        request = pb.GetTournamentRequest(tournament_id=self._view.listing.tournament_id)
        return (await self._stub.GetTournament(request, metadata=bearer(self._creator))).tournament

    async def _pause(self) -> None:
        self._target.tally.check()
        await asyncio.sleep(_LOOK_S)


async def run(scale: float) -> Figures:
    async with riverlog("websocket") as target:
        _, small, large = [
            await _Tournament(target, max(math.ceil(entries * scale), _FEWEST)).measure()
            for entries in (_WARMING, _SMALL, _LARGE)
        ]

    def growth(process: str) -> float:
        """The worse of the two, as a small field's slow end could hide growth."""
        spans = ("cpu_ms_first_half", "cpu_ms")
        return max(float(large[span][process] / small[span][process]) for span in spans)

    return {
        "large": large,
        "small": small,
        "cpu_ratio": {name: growth(name) for name in ("tournament", "all")},
    }
